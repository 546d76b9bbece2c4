// What the views share: asking the master, and small pieces of the page.
"use strict";

const TONES = { running: "busy", succeeded: "good", failed: "bad", up: "good", draining: "warn", lost: "bad" };
const ANSWER_PATIENCE_MS = 10_000;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

class Silence extends Error {}

// By a relative address, so that a proxy can serve the page under any path.
async function ask(path, method = "GET") {
  const signal = AbortSignal.timeout(ANSWER_PATIENCE_MS);
  const giveUp = () => Promise.reject(new Silence("the master does not answer"));
  const response = await fetch(`api/${path}`, { method, signal, headers: { "X-Minimr-Page": "1" } }).catch(giveUp);
  const answer = await response.json().catch(giveUp); // as a proxy's own page of error
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

// Null for what the master has not kept.
async function askIfKept(path) {
  try {
    return await ask(path);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

function hasEnded(job) {
  return job.state !== "queued" && job.state !== "running";
}

function badge(state) {
  return el(`span.badge.${TONES[state] ?? ""}`, state);
}

function jobBar({ percent, state }) {
  return progressBar("Progress", percent, 100, { succeeded: "good", failed: "bad", cancelled: "idle" }[state]);
}

// By the master's clock, which the browser's may not agree with.
function durationOf(job, cluster) {
  return formatDuration(Math.max((job.finished_ms || cluster.now_ms) - job.submitted_ms, 0));
}

const TIME_FORMAT = new Intl.DateTimeFormat("en-GB", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
});

function timeOf(ms) {
  const iso = new Date(ms).toISOString();
  return el("time", { datetime: iso, title: iso }, TIME_FORMAT.format(ms));
}

// A card with nothing to show is hidden.
function fillCard(card, ...children) {
  patch(card, children);
  card.hidden = card.childNodes.length === 0;
}

// One job: how it stands, its result, and how it ran.

function taskProgress({ done, total, attempts }, isPlanned) {
  const extra = attempts > total ? `, ${plural(attempts, "attempt")}` : "";
  const text = total > 0 ? `${formatNumber(done)} of ${formatNumber(total)}${extra}` : isPlanned ? "none" : "–";
  return { done, total, text };
}

// The kind of task whose failure ended the job, if one did.
function failedKind(job, timeline) {
  const failures = timeline?.attempts.filter((span) => span.ending === "failed" && span.kind !== "sweep");
  const last = failures?.sort((a, b) => b.end_ms - a.end_ms)[0];
  return job.state === "failed" && !job.error.includes("--timeout") && last?.kind;
}

function phases(job, timeline) {
  const phase = hasEnded(job) ? null : timeline?.phase;
  const isDone = job.state === "succeeded";
  const isPlanned = isDone || (phase !== "plan" && job.maps.total + job.reduces.total > 0);
  const single = (kind, isOver) => {
    const text = isOver ? "done" : phase === kind && !job.waiting ? "running" : "–";
    return { done: Number(isOver), total: 1, text };
  };
  const failed = failedKind(job, timeline);
  const tile = (name, { done, total, text }) => {
    const hasFailed = name.toLowerCase() === failed;
    const tone = hasFailed ? "bad" : total > 0 && done >= total ? "good" : hasEnded(job) ? "idle" : "";
    const bar = progressBar(name, hasFailed ? total : done, total, tone);
    return el("div", el("strong", name), bar, el("span.muted.small", hasFailed ? "failed" : text));
  };
  return el(
    "div.phases",
    tile("Plan", single("plan", isPlanned)),
    tile("Map", taskProgress(job.maps, isPlanned)),
    tile("Reduce", taskProgress(job.reduces, isPlanned)),
    tile("Commit", single("commit", isDone)),
  );
}

// The two stages of a single plain job are its phases.
function hasGraph({ steps, stages }) {
  return stages.length > 0 && (steps > 1 || stages[0].label !== stages[0].kind);
}

function queriesOf(spec) {
  const queries = (spec?.steps ?? []).map(({ params }, at) => ({ step: at + 1, text: params?.query }));
  return queries.filter(({ text }) => typeof text === "string");
}

function overallProgress(job) {
  const [done, total] = ["done", "total"].map((count) => job.maps[count] + job.reduces[count]);
  const stagesDone = job.stages.filter(({ tasks }) => tasks.done >= tasks.total).length;
  const counts = [
    hasGraph(job) && `${formatNumber(stagesDone)} of ${plural(job.stages.length, "stage")}`,
    total > 0 && `${formatNumber(done)} of ${plural(total, "task")}`,
  ];
  return el(
    "div.overall",
    jobBar(job),
    el("strong", `${job.percent}%`),
    el("span.muted.small", counts.filter(Boolean).join(", ")),
  );
}

function outputOf({ output }, spec) {
  if (!output?.startsWith("spool://")) return output;
  return spec?.steps.at(-1).download_to ?? "to mrctl's stdout";
}

function progressCard(job, timeline, spec, cluster) {
  return [
    job.state === "failed" &&
      el("div.notice.bad.cause", el("strong", "Why it failed"), el("pre", shortenPaths(job.error))),
    job.waiting && el("p.notice.warn.waiting", `Waiting for ${job.waiting}.`),
    facts([
      [job.steps > 1 ? "Jobs" : "Job", job.job.replaceAll(",", " → ")],
      ["Step", job.steps > 1 && `${job.step} of ${job.steps}`],
      ["Owner", job.owner],
      ["Pool", job.pool !== job.owner && job.pool],
      ["Priority", job.priority],
      ["Submitted", timeOf(job.submitted_ms)],
      [hasEnded(job) ? "Took" : "Time so far", durationOf(job, cluster)],
      ["Output", outputOf(job, spec)],
      ["Latest status", job.saying],
    ]),
    overallProgress(job),
    !hasGraph(job) && queriesOf(spec).length === 0 && phases(job, timeline),
  ];
}

function queryCard(spec) {
  const queries = queriesOf(spec);
  return queries.length > 0 && [el("h2", queries.length > 1 ? "Queries" : "Query"), queryBoxes(queries, spec.steps.length > 1)];
}

function stagesCard(job) {
  return hasGraph(job) && [el("h2", "Stages"), stageGraph(job.stages, hasEnded(job), job.job.split(","))];
}

// The counters of a failed job include the bad record that was not skipped.
function notesCard({ notes, counters, state }) {
  const warnings = state === "failed" ? [] : warningNotices(counters);
  const items = notes.map((note) => el("li", shortenPaths(note)));
  return warnings.length + items.length > 0 && [el("h2", "Notes on the input"), warnings, el("ul.notes", items)];
}

function countersCard({ counters }) {
  const rows = Object.entries(counters).map(([name, value]) => [
    name,
    name.endsWith("_BYTES") ? el("span", { title: formatNumber(value) }, formatBytes(value)) : formatNumber(value),
  ]);
  return rows.length > 0 && [el("h2", "Counters"), listTable([["Name"], ["Value", "number"]], rows)];
}

// The lines of a spec as YAML.
function yamlLines(value) {
  const scalar = (text) => (/^[\p{L}\p{N}_/.][^:#,[\]{}\n]*(?<! )$/u.test(text) ? text : JSON.stringify(text));
  if (typeof value === "string") return [scalar(shortenPaths(value))];
  const isList = Array.isArray(value);
  if (isList && value.every((item) => typeof item === "string")) return [`[${value.flatMap(yamlLines).join(", ")}]`];
  return Object.entries(value).flatMap(([key, child]) => {
    const lines = yamlLines(child);
    if (isList) return lines.map((line, at) => `${at === 0 ? "-" : " "} ${line}`);
    const isFlat = Object.values(child).every((item) => typeof item === "string") && child.constructor !== Object;
    return isFlat ? [`${scalar(key)}: ${lines[0]}`] : [`${scalar(key)}:`, ...lines.map((line) => `  ${line}`)];
  });
}

function specCard(spec) {
  if (spec === null) return null;
  const steps = spec.steps.map((step) =>
    typeof step.params?.query === "string" ? { ...step, params: { ...step.params, query: "as above" } } : step,
  );
  const text = yamlLines(steps.length > 1 ? { steps } : steps[0]).join("\n");
  return [el("h2", "Spec"), el("pre.text-box", { tabindex: 0 }, text)];
}

// The newest lines stay in sight, unless the reader has scrolled away from them.
function showLog(box, lines) {
  const isAtEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 20;
  patch(box, shortenPaths(lines.join("\n")));
  if (isAtEnd) box.scrollTop = box.scrollHeight;
}

class JobView {
  constructor(id) {
    const card = (name) => el("section.card", { id: name, hidden: true });
    const names = ["progress", "query", "result", "notes", "stages", "timeline", "partitions", "slowest", "counters", "spec"];
    const cards = Object.fromEntries(names.map((name) => [name, card(name)]));
    Object.assign(this, { id, cards, path: `jobs/${id}`, title: `Job ${id}`, cancelling: "no" });
    this.heading = el("div.heading");
    this.logBox = el("pre.text-box", { tabindex: 0 });
    this.log = el("details.card", { id: "log", hidden: true }, el("summary", "Log"), this.logBox);
    this.log.ontoggle = () => this.log.open && refresh();
    const { partitions, slowest, counters, spec } = cards;
    this.elements = [
      el("nav.trail", el("a", { href: "#/" }, "Cluster"), el("span.muted", ` / Job ${id}`)),
      this.heading,
      ...names.slice(0, 6).map((name) => cards[name]),
      el("div.columns", partitions, slowest, counters, spec),
      this.log,
    ];
  }

  async update(cluster) {
    if (this.isComplete) return this.updateLog();
    const job = await askIfKept(this.path);
    if (job === null) return this.showAbsence();
    const [timeline, spec] = await Promise.all([
      askIfKept(`${this.path}/timeline`),
      this.spec === undefined ? askIfKept(`${this.path}/spec`) : this.spec,
    ]);
    if (this.spec === undefined) {
      fillCard(this.cards.spec, specCard(spec));
      fillCard(this.cards.query, queryCard(spec));
    }
    job.percent = Math.max(job.percent, this.job?.percent ?? 0); // a master that restarts counts anew
    Object.assign(this, { job, spec, title: `${job.name} · Job ${job.id}` });
    this.showHeading();
    this.showCards(job, timeline, cluster);
    if (job.state === "succeeded") await this.loadResult();
    this.log.hidden = false;
    this.log.open ||= job.state === "failed";
    await this.updateLog();
    this.isComplete = hasEnded(job);
  }

  showCards(job, timeline, cluster) {
    const { cards } = this;
    fillCard(cards.progress, progressCard(job, timeline, this.spec, cluster));
    fillCard(cards.notes, notesCard(job));
    fillCard(cards.stages, stagesCard(job));
    fillCard(cards.counters, countersCard(job));
    fillCard(cards.timeline, timeline && timelineCard(timeline, job));
    fillCard(cards.partitions, timeline && partitionsCard(timeline, job));
    fillCard(cards.slowest, timeline && slowestAttempts(timeline, job));
  }

  showAbsence() {
    for (const card of [...Object.values(this.cards), this.log]) card.hidden = true;
    patch(this.heading, el("h1", `There is no job ${this.id}`));
    fillCard(this.cards.progress, el("p.empty", "The master remembers only the latest jobs that ended. ", el("a", { href: "#/" }, "See those"), "."));
  }

  showHeading() {
    const { job } = this;
    patch(
      this.heading,
      el("h1", job.name, " ", badge(job.state)),
      el("div.buttons", { "aria-live": "polite" }, this.cancelButtons()),
    );
  }

  // It takes two presses, and the first leaves the focus on the harmless button.
  cancelButtons() {
    const moveTo = (cancelling) => () => {
      this.cancelling = cancelling;
      this.showHeading();
    };
    const failure = this.cancelFailure && el("span.problem.bad", `Not cancelled: ${this.cancelFailure}`);
    if (hasEnded(this.job)) return this.job.state !== "cancelled" && failure;
    if (this.cancelling === "sent") return el("span.muted", "Cancelling…");
    if (this.cancelling === "no") return [el("button.danger", { onclick: moveTo("asked") }, "Cancel job"), failure];
    return [
      el("button", { onclick: moveTo("no") }, "Keep running"),
      el("button.danger", { onclick: (event) => event.detail < 2 && this.cancel() }, "Yes, cancel it"),
    ];
  }

  async cancel() {
    this.cancelling = "sent";
    this.showHeading();
    try {
      await ask(`${this.path}/cancel`, "POST");
    } catch (error) {
      this.cancelFailure = error.message;
      this.cancelling = "no";
    }
    this.showHeading();
    refresh();
  }

  async loadResult() {
    const preview = await askIfKept(`${this.path}/result`);
    const body = el("div");
    if (!this.cards.result.isConnected) return;
    dropCharts(this.cards.result);
    this.cards.result.replaceChildren(el("h2", "Result"), body);
    this.cards.result.hidden = false;
    if (preview !== null) return showResult(body, upgradePreview(preview), this.job.name);
    patch(body, el("p.empty", "No preview was kept of this result. ", el("code", "mrctl report"), " shows any output."));
  }

  async updateLog() {
    if (!this.log.open || this.hasWholeLog) return;
    showLog(this.logBox, (await askIfKept(`${this.path}/log`)) ?? []);
    this.hasWholeLog = hasEnded(this.job);
  }
}

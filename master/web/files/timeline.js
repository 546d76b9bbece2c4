// Why a job took its time: attempts by worker, and the sizes of its partitions.

const TRACKS_MAX = 8;
const NUMBERED_PARTITIONS_MAX = 16;
const SLOWEST_ROWS = 5;
const SKEW_RATIO = 2;
const SKEW_RECORDS_MIN = 1000;
const LEGEND = {
  map: "map",
  reduce: "reduce",
  other: "plan, commit, sweep",
  retry: "retry",
  backup: "backup",
  failed: "failed or lost",
  stopped: "stopped",
  running: "running (paler)",
};

function colourOf({ ending, role, kind }) {
  if (ending === "failed" || ending === "lost") return "failed";
  if (role !== "first") return role;
  return kind === "map" || kind === "reduce" ? kind : "other";
}

function taskName({ kind, index, step, stage }, job) {
  const label = job.stages.find((known) => known.step === step && known.stage === stage)?.label ?? kind;
  const name = label !== kind ? `task ${index} of stage ${stage}` : kind === "map" || kind === "reduce" ? `${kind} ${index}` : kind;
  return job.steps > 1 ? `${name} of step ${step}` : name;
}

function describeSpan(span, job) {
  const what = span.count > 1 ? plural(span.count, `${span.kind} attempt`) : taskName(span, job);
  const role = span.role === "first" ? "" : ` (${span.role})`;
  return `${what}${role}: ${span.ending}, ${formatDuration(span.end_ms - span.start_ms)}`;
}

// Gives each span the first track that is free, much as a worker gives a slot.
function layTracks(spans) {
  const ends = [];
  for (const span of spans.sort((a, b) => a.start_ms - b.start_ms)) {
    const free = ends.findIndex((end) => end <= span.start_ms);
    span.track = free >= 0 ? free : ends.length < TRACKS_MAX ? ends.length : ends.indexOf(Math.min(...ends));
    ends[span.track] = Math.max(ends[span.track] ?? 0, span.end_ms);
  }
  return ends.length;
}

function lane(name, spans, scale, job) {
  const tracks = layTracks(spans);
  const pitch = Math.max(Math.min(20, Math.round(44 / tracks)), 7);
  const isOrdinary = (span) => span.role === "first" && span.ending === "succeeded";
  const bars = spans
    .sort((a, b) => isOrdinary(b) - isOrdinary(a)) // so that none hides a failure
    .map((span) => {
      const width = Math.max(scale(span.end_ms) - scale(span.start_ms), isOrdinary(span) ? 0.3 : 0.7);
      const x = Math.min(scale(span.start_ms), 100 - width);
      return el(
        `rect.${colourOf(span)}.${span.ending}`,
        { x: `${x.toFixed(2)}%`, width: `${width.toFixed(2)}%`, y: 2 + span.track * pitch, height: pitch - 1, rx: 2 },
        el("title", describeSpan(span, job)),
      );
    });
  const label = `${plural(countAttempts(spans), "attempt")} on ${name}`;
  return [
    el("div.lane-name", { title: name }, name),
    el("svg", { height: tracks * pitch + 3, role: "img", "aria-label": label }, bars),
  ];
}

function countAttempts(spans) {
  return spans.reduce((sum, span) => sum + span.count, 0);
}

function legend(spans) {
  const used = new Set(spans.flatMap((span) => [colourOf(span), span.ending]));
  const swatch = (name) => el("svg", { width: 11, height: 11 }, el(`rect.${name}`, { width: 11, height: 11, rx: 2 }));
  const entries = Object.entries(LEGEND).filter(([name]) => used.has(name));
  return el("div.legend", entries.map(([name, text]) => el("span", swatch(name), text)));
}

function timelineRemarks({ attempts, since_ms: since, attempts_left_out: leftOut }, job) {
  const count = (test) => countAttempts(attempts.filter(test));
  const totals = [
    [count((span) => span.ending === "failed"), "failed"],
    [count((span) => span.ending === "lost"), "lost with a worker"],
    [count((span) => span.role === "retry"), "run again"],
    [count((span) => span.role === "backup"), "run as a backup"],
  ].filter(([number]) => number > 0);
  const details = totals.map(([number, what]) => `, ${formatNumber(number)} ${what}`).join("");
  return [
    `${plural(countAttempts(attempts), "attempt")}${details}.`,
    attempts.some((span) => span.count > 1) && " Attempts that ran close together share a bar.",
    leftOut > 0 && ` ${formatNumber(leftOut)} more are left out.`,
    since > job.submitted_ms && " The master has restarted, and those from before are not shown.",
  ];
}

// The one that a job is waiting for has not ended, so those that run take part.
function slowestAttempts({ slowest, attempts, workers }, job) {
  const lengthOf = (span) => span.end_ms - span.start_ms;
  const candidates = [...slowest, ...attempts.filter((span) => span.ending === "running")];
  const rows = candidates.sort((a, b) => lengthOf(b) - lengthOf(a)).slice(0, SLOWEST_ROWS).map((span) => [
    taskName(span, job),
    workers[span.worker] ?? "another worker",
    span.ending,
    formatDuration(lengthOf(span)),
  ]);
  const headings = [["Task", "nowrap"], ["Worker"], ["State", "nowrap"], ["Time", "number"]];
  return rows.length > 2 && [el("h2", "Slowest attempts"), listTable(headings, rows)];
}

function timelineCard(timeline, job) {
  const { attempts, workers, since_ms: start } = timeline;
  if (attempts.length === 0) return null;
  const length = Math.max(...attempts.map((span) => span.end_ms - start), 1);
  const scale = (ms) => (100 * (ms - start)) / length;
  const lanes = [...workers.entries()].sort(([, a], [, b]) => COLLATOR.compare(a, b));
  const rows = [...lanes, [workers.length, "other workers"]].map(([number, name]) => {
    const spans = attempts.filter((span) => span.worker === number);
    return spans.length > 0 && lane(name, spans, scale, job);
  });
  const marks = [0, 1, 2, 3, 4].map((quarter) =>
    el(quarter % 2 ? "span.wide-only" : "span", quarter ? formatDuration((length * quarter) / 4) : "0"),
  );
  return [
    el("div.heading", el("h2", "Timeline"), legend(attempts)),
    el("p.muted.small", timelineRemarks(timeline, job)),
    el("div.lanes", rows, el("div"), el("div.ruler", marks)),
  ];
}

function isSkewed({ records }, { median_records: median }) {
  return records >= SKEW_RECORDS_MIN && records > SKEW_RATIO * median;
}

function skewRemark(step) {
  const [largest] = step.largest;
  const median = step.median_records;
  if (!isSkewed(largest, step))
    return el("p.muted.small", `The largest has ${plural(largest.records, "record")}, and the median is ${formatNumber(median)}.`);
  const share = Math.round((100 * largest.records) / step.records);
  const ratio = median > 0 ? `${formatNumber(Number((largest.records / median).toFixed(1)))} times the median` : "while half or more are empty";
  return el(
    "p.notice.warn",
    el("strong", "Skew: "),
    `partition ${largest.index} has ${share}% of the records, ${ratio}. `,
    "The job waits for its reducer, and if one key is the cause, more reducers will not help.",
  );
}

function partitionBars(step, job) {
  const height = 120;
  const shown = [...step.largest].sort((a, b) => a.index - b.index);
  const pitch = 100 / shown.length;
  const width = Math.min(pitch * 0.8, 14);
  const bars = shown.map((partition, at) => {
    const size = Math.max((height * partition.records) / Math.max(step.largest[0].records, 1), 1);
    return el(
      isSkewed(partition, step) ? "rect.skewed" : "rect.partition",
      { x: `${(at + 0.5) * pitch - width / 2}%`, width: `${width}%`, y: height - size, height: size },
      el("title", `partition ${partition.index}: ${plural(partition.records, "record")}, ${formatBytes(partition.bytes)}`),
    );
  });
  const isUnfinished = step.step === job.step && job.reduces.done < job.reduces.total;
  const which = shown.length < step.count ? `the largest ${shown.length} of ` : "";
  const label = `Records in ${which}${plural(step.count, "partition")}${isUnfinished ? " that are done" : ""}`;
  return el(
    "div.partitions",
    job.steps > 1 && el("h3", `Step ${step.step}`),
    skewRemark(step),
    el("svg", { height, role: "img", "aria-label": label }, bars),
    shown.length <= NUMBERED_PARTITIONS_MAX && el("div.ruler", shown.map(({ index }) => el("span", index))),
    el("p.muted.small", label),
  );
}

function partitionsCard({ partitions }, job) {
  const steps = partitions.filter((step) => step.count > 1);
  return steps.length > 0 && [el("h2", "Partitions"), steps.map((step) => partitionBars(step, job))];
}

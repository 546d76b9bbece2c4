// The graph of a job's stages: a row for each, in order, and beside the rows a track that leads from
// each stage down to those that read it.

const TRACK_PITCH = 20;
const TRACKS_WIDTH_MAX = 110;
const NODE_Y = 20;
const NODE_MARGIN = 10;
const SKEW_WARNED = 2;
const SKEW_WARNED_MS = 1000;

// A stage holds a track from its row to its last reader's. Gives for each row the tracks that enter
// it, as the stages that hold them, and the track of its own.
function planTracks(stages) {
  const lastReaders = new Map(stages.flatMap((reader) => reader.reads.map((read) => [read, reader])));
  let held = [];
  return stages.map((stage) => {
    const entering = held;
    held = entering.map((holder) => (holder && lastReaders.get(holder.stage) !== stage ? holder : null));
    const inherited = entering.findIndex((holder, at) => holder && !held[at]);
    const own = inherited >= 0 ? inherited : [...held, null].indexOf(null);
    const passing = [...held];
    held[own] = lastReaders.has(stage.stage) ? stage : null;
    return { stage, entering, passing, own, isRead: held[own] !== null };
  });
}

function stateOfStage({ tasks }) {
  return tasks.done >= tasks.total ? "done" : tasks.attempts > 0 ? "started" : "waiting";
}

// `xOf` places a track, and `weightOf` gives the width of a stage's.
function drawTracks({ stage, entering, passing, own, isRead }, width, xOf, weightOf) {
  const x = xOf(own);
  const down = (at, from, holder) => el("line", { x1: at, x2: at, y1: from, y2: "100%", "stroke-width": weightOf(holder) });
  const join = (at, holder) =>
    el("path.edge", { d: `M${at} 0Q${at} ${NODE_Y} ${x} ${NODE_Y}`, "stroke-width": weightOf(holder) });
  return [
    el("svg", { width, height: 0 }), // it keeps the room, since the other takes none
    el(
      "svg.tracks",
      { width, "aria-hidden": "true" },
      passing.map((holder, at) => holder && down(xOf(at), 0, holder)),
      entering.map((holder, at) => holder && stage.reads.includes(holder.stage) && join(xOf(at), holder)),
      isRead && down(x, NODE_Y, stage),
      el(`circle.${stateOfStage(stage)}`, { cx: x, cy: NODE_Y, r: 5.5 }),
    ),
  ];
}

// The time of the slowest task over the mean, as in EXPLAIN ANALYZE.
function skewOf(stage) {
  const { tasks, task_ms: time, slowest_task_ms: slowest } = stage;
  if (tasks.total < 2 || tasks.done < tasks.total || time === 0) return null;
  const skew = (slowest * tasks.total) / time;
  const title = `The slowest task took ${formatDuration(slowest)}. The largest read ${formatBytes(stage.largest_input_bytes)}.`;
  return el(skew >= SKEW_WARNED && slowest >= SKEW_WARNED_MS ? "span.warn" : "span", { title }, `${skew.toFixed(1)}×`);
}

function stageCells(stage, longestMs, hasEnded) {
  const { tasks, reads, label } = stage;
  const hasFigures = tasks.done > 0;
  const [rows, read, gave] = [formatNumber(stage.rows), formatBytes(stage.input_bytes), formatBytes(stage.bytes)];
  const spilled = () => stage.spilled_bytes > 0 && el("span.warn", formatBytes(stage.spilled_bytes));
  const time = formatDuration(stage.task_ms);
  const inOneLine = [
    `${read} in, ${plural(stage.rows, "row")} (${gave}) out, ${time}`,
    spilled() && [", spilled ", spilled()],
    skewOf(stage) && [", skew ", skewOf(stage)],
  ];
  const isWhole = tasks.done >= tasks.total;
  const figures = [read, rows, gave, [time, progressBar("Time", stage.task_ms, longestMs, "time")], spilled(), skewOf(stage)];
  return [
    [
      el("span.muted", `${stage.stage} `),
      el("strong", label),
      reads.length > 0 && el("span.muted.small.reads", ` from ${[...new Set(reads)].join(", ")}`),
      hasFigures && el("div.muted.small.narrow-only", inOneLine),
    ],
    isWhole
      ? formatNumber(tasks.total)
      : [`${formatNumber(tasks.done)} / ${formatNumber(tasks.total)}`, progressBar("Tasks done", tasks.done, tasks.total, hasEnded ? "idle" : "")],
    ...figures.map((figure) => (hasFigures && figure) || el("span.muted", "–")),
  ];
}

function stagesOfStep(stages, longestMs, hasEnded) {
  const rows = planTracks(stages);
  const gaps = Math.max(...rows.map(({ own }) => own));
  const pitch = Math.min(TRACK_PITCH, TRACKS_WIDTH_MAX / Math.max(gaps, 1));
  const largest = Math.max(...stages.map(({ bytes }) => bytes), 1);
  const weightOf = ({ bytes }) => (1.5 + (pitch / 4) * Math.sqrt(bytes / largest)).toFixed(1);
  const xOf = (track) => NODE_MARGIN + track * pitch;
  const figures = ["Read", "Rows out", "Bytes out", "Task time", "Spilled", "Skew"].map((name) => [name, "number.wide-only"]);
  const table = listTable(
    [["", "graph"], ["Stage", "work"], ["Tasks", "number"], ...figures],
    rows.map((row) => [drawTracks(row, xOf(gaps) + NODE_MARGIN, xOf, weightOf), ...stageCells(row.stage, longestMs, hasEnded)]),
  );
  return el("div.stages", table);
}

// `jobs` may name the job of each step.
function stageGraph(stages, hasEnded, jobs = []) {
  const steps = [...new Set(stages.map(({ step }) => step))];
  const longestMs = Math.max(...stages.map((stage) => stage.task_ms));
  return [
    steps.map((step) => [
      Math.max(steps.length, jobs.length) > 1 && el("h3", [`Step ${step}`, jobs[step - 1]].filter(Boolean).join(": ")),
      stagesOfStep(stages.filter((stage) => stage.step === step), longestMs, hasEnded),
    ]),
    el(
      "p.muted.small",
      "Rows flow down the lines, and a thicker line carries more bytes. Time is summed over a stage's tasks. Skew is the slowest task's time over the mean.",
    ),
  ];
}

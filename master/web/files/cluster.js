// The cluster: its totals, jobs and workers.

const JOB_FILTERS = {
  All: null,
  Active: "queued,running",
  Succeeded: "succeeded",
  Failed: "failed",
  Cancelled: "cancelled",
};
const LIST_ROWS = 20;

// It outlasts the view, so that coming back from a job shows the list as it was left.
const browsing = { filter: "All", owner: null, jobs: 0, workers: 0 };

function browse(change) {
  Object.assign(browsing, change);
  refresh();
}

function tiles({ workers, jobs, slots, busy_slots: busy }) {
  const tile = (label, value, unit, remark) =>
    el(
      "div.card",
      el("span.muted.small", label),
      el("strong", formatNumber(value), el("span.muted", ` ${unit}`)),
      el("span.muted.small", remark),
    );
  const counts = (totals, ...states) =>
    states.map((state) => `${formatNumber(totals[state])} ${state}`).join(", ");
  return [
    tile("Workers", workers.up, "up", counts(workers, "draining", "lost")),
    tile("Slots", busy, "busy", `of ${formatNumber(slots)}`),
    tile("Active jobs", jobs.running, "running", counts(jobs, "queued")),
    tile("Recent jobs", jobs.succeeded, "succeeded", counts(jobs, "failed", "cancelled")),
  ];
}

function ownerCell({ owner, pool, priority }) {
  const remarks = [pool !== owner && `pool ${pool}`, priority !== "normal" && `${priority} priority`].filter(Boolean);
  const showOnlyTheirs = () => browse({ owner, jobs: 0 });
  return [
    owner && el("button.link", { title: "Show only this owner's jobs", onclick: showOnlyTheirs }, owner),
    remarks.length > 0 && el("div.muted.small.clamp", remarks.join(", ")),
  ];
}

function jobRow(job, cluster) {
  const done = job.maps.done + job.reduces.done;
  const total = job.maps.total + job.reduces.total;
  const remark =
    job.state === "failed"
      ? el("div.problem.bad.clamp", shortenPaths(job.error).replace(/^\/[^:]*\/(?=[^/:]+:\d+: )/, ""))
      : job.waiting && el("div.problem.warn.clamp", `waiting for ${job.waiting}`);
  const isNamed = job.name !== job.job;
  const destination =
    !isNamed &&
    job.output &&
    !job.output.startsWith("spool://") &&
    el("div.muted.small.clamp", { title: job.output }, `to ${baseName(job.output)}`);
  return [
    job.id,
    [el("a.clamp", { href: `#/jobs/${job.id}` }, job.name.trim() || job.job), remark || destination],
    badge(job.state),
    ownerCell(job),
    el("div.meter", jobBar(job), `${formatNumber(done)} / ${formatNumber(total)}`),
    timeOf(job.submitted_ms),
    durationOf(job, cluster),
  ];
}

function jobsCard(list, cluster) {
  const filters = Object.keys(JOB_FILTERS).map((filter) =>
    el(
      "button",
      { "aria-pressed": String(filter === browsing.filter), onclick: () => browse({ filter, jobs: 0 }) },
      filter,
    ),
  );
  if (browsing.owner !== null) {
    const showAll = () => browse({ owner: null, jobs: 0 });
    filters.push(el("button", { "aria-pressed": "true", title: "Show every owner's jobs", onclick: showAll }, `of ${browsing.owner} ×`));
  }
  const headings = [
    ["ID", "muted.nowrap"],
    ["Name", "name"],
    ["State"],
    ["Owner", "wide-only"],
    ["Tasks", "wide-only"],
    ["Submitted", "nowrap.wide-only"],
    ["Time", "number"],
  ];
  const none =
    browsing.owner !== null
      ? `No such jobs of ${browsing.owner}.`
      : browsing.filter === "All"
      ? ["No jobs yet. Submit one with ", el("code", "mrctl submit wordcount -i FILE"), "."]
      : `No ${browsing.filter.toLowerCase()} jobs.`;
  return [
    el("div.heading", el("h2", "Jobs"), el("div.buttons", { role: "group", "aria-label": "Show" }, filters)),
    list.total > 0 ? listTable(headings, list.jobs.map((job) => jobRow(job, cluster))) : el("p.empty", none),
    pager(list, "jobs", (jobs) => browse({ jobs })),
  ];
}

function workersCard(list) {
  const headings = [["Name", "worker"], ["State"], ["Busy slots"], ["Version", "small"], ["Jobs", "muted.small.wide-only"], ["Address", "muted.nowrap.wide-only"]];
  const rows = list.workers.map(({ name, problem, state, running, slots, version, build, jobs, address }) => [
    [name, problem && el("div.problem.warn", problem)],
    badge(state),
    el("div.meter", progressBar("Busy slots", running, slots), `${running} / ${slots}`),
    [el("div.nowrap", version), el("div.muted.nowrap", { title: build }, build?.slice(0, 12))],
    el("div.clamp", { title: jobs?.join(", ") }, jobs?.join(", ")),
    address,
  ]);
  const none = ["No worker has joined. Start one with ", el("code", "mr-worker --master HOST:PORT"), "."];
  return [
    el("h2", "Workers"),
    list.total > 0 ? listTable(headings, rows) : el("p.empty", none),
    pager(list, "workers", (workers) => browse({ workers })),
  ];
}

// A list can shrink under the stretch that is being looked at.
async function askForList(name, query = "") {
  const list = await ask(`${name}?limit=${LIST_ROWS}&offset=${browsing[name]}${query}`);
  if (list[name].length > 0 || list.offset === 0) return list;
  browsing[name] = 0;
  return askForList(name, query);
}

function clusterView() {
  const totals = el("div.tiles");
  const [jobs, workers] = ["jobs", "workers"].map((id) => el("section.card", { id, hidden: true }));
  return {
    title: "Cluster",
    elements: [el("h1", "Cluster"), totals, jobs, workers],
    async update(cluster) {
      const states = JOB_FILTERS[browsing.filter];
      const owner = browsing.owner === null ? "" : `&owner=${encodeURIComponent(browsing.owner)}`;
      const [jobList, workerList] = await Promise.all([
        askForList("jobs", (states ? `&state=${states}` : "") + owner),
        askForList("workers"),
      ]);
      patch(totals, tiles(cluster));
      fillCard(jobs, jobsCard(jobList, cluster));
      fillCard(workers, workersCard(workerList));
    },
  };
}

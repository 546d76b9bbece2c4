// A result as the page and a report both show it: what is left out, a chart and a table.

const PREVIEW_VERSION = 1;

const WARNING_COUNTERS = {
  BAD_RECORDS: "Bad records skipped",
  MISSING_VALUES: "Empty cells left out of sums, rankings and comparisons",
  POSSIBLE_TOTALS: "Rows at a file's end that may be totals, read as data",
  UNLABELLED_ROWS: "Rows left out because no rule matched",
  TOTALS_DROPPED: "Rows of totals passed over",
  LEFT_UNMATCHED: "Rows of the left table that found no match",
  RIGHT_UNMATCHED: "Rows of the right table that found no match",
};

function warningNotices(counters) {
  return Object.entries(WARNING_COUNTERS)
    .filter(([name]) => counters[name] > 0)
    .map(([name, meaning]) => el("p.notice.warn", `${meaning}: `, el("strong", formatNumber(counters[name]))));
}

function isPartial(preview) {
  return preview.row_count !== preview.rows.length;
}

function omissions(preview) {
  const { rows, row_count: total, columns, column_count: width, cut_cells: cutCells } = preview;
  const shown = `the first ${formatNumber(rows.length)}`;
  return [
    total === null && `Only ${shown} rows of a result of ${formatBytes(preview.bytes)} are here; the rest are left out.`,
    total > rows.length &&
      `Only ${shown} of ${formatNumber(total)} rows are here; the other ${formatNumber(total - rows.length)} are left out.`,
    width > columns.length && `Only the first ${columns.length} of ${formatNumber(width)} columns are here.`,
    cutCells > 0 && `${plural(cutCells, "long cell")} ${cutCells === 1 ? "is" : "are"} cut short.`,
  ].filter(Boolean);
}

function quoteForShell(path) {
  return /^[\p{L}\p{N}_/.:=@%+,-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}

// A result that was only printed is gone, or will be.
function wayToWholeResult({ output, downloaded_to: downloadedTo, columns }) {
  const folder = output.startsWith("spool://") ? downloadedTo : output;
  const ending = columns.length === 1 && !columns[0].name ? "> result.txt" : "--save result.csv";
  if (!folder) return ["To get it, run the job again with ", el("code", ending), "."];
  return ["This command does: ", el("code", `mrctl cat ${quoteForShell(folder)} ${ending}`)];
}

function omissionNotice(preview) {
  const sentences = omissions(preview);
  return (
    sentences.length > 0 &&
    el(
      "p.notice.omissions",
      sentences.join(" "),
      " Sorting covers only what is here. ",
      el("strong", "This page cannot download the whole result. "),
      wayToWholeResult(preview),
    )
  );
}

// `queries` lists {step, text}. The text of a script keeps the lines of its other statements, empty.
function queryBoxes(queries, hasSteps) {
  return queries.map(({ step, text }) => [
    hasSteps && el("h3", `Step ${step}`),
    el("pre.text-box.query", { tabindex: 0 }, text.replace(/^\s*\n|\s+$/g, "").replace(/\n{3,}/g, "\n\n")),
  ]);
}

// The same chart of the rows that lead its column, if the preview has those.
function chartOfLeaders(choice, preview, columns) {
  const { leaders } = preview;
  const fromRight = columns.length - 1 - columns.indexOf(choice.values.at(-1));
  if (choice.kind === "line" || !leaders?.ranked.includes(fromRight)) return null;
  const leading = readColumns({ ...preview, rows: leaders.rows });
  const counterparts = (chosen) => chosen.map((column) => leading[columns.indexOf(column)]);
  const [keys, values] = [choice.keys, choice.values].map(counterparts);
  const isSound = leading.length === columns.length && values.every((column) => column.numbers);
  return isSound ? { ...choice, keys, values } : null;
}

// A chart of a result that is not all here gets a `scope`, which says what rows it was drawn from.
function withScope(choice, preview, columns) {
  if (!isPartial(preview) || choice.keepsOrder) return choice;
  const wider = chartOfLeaders(choice, preview, columns);
  const count = wider ? preview.leaders.among : preview.rows.length;
  const scope = `of ${count === preview.row_count ? "all" : "the first"} ${plural(count, "row")}`;
  return { ...(wider ?? choice), scope };
}

function showCharts(figure, choices) {
  const [frame, caption] = [el("div.chart"), el("span")];
  const draw = (at) => drawChart(frame, caption, choices[at]);
  const chooser =
    choices.length > 1 &&
    el(
      "select",
      { "aria-label": "What to chart", onchange: (event) => draw(event.target.selectedIndex) },
      choices.map((choice) => el("option", choice.name)),
    );
  figure.append(el("figcaption", caption, chooser), frame);
  draw(0);
}

function chartAdvice({ chart }, columns) {
  return (
    Boolean(chart.selector) &&
    !findSelected(columns, chart, chart.rank ?? "") &&
    el("p.muted.small.advice", "For a chart, add ", el("code", chart.rank), " to the job's ", el("code", chart.selector), ".")
  );
}

// The table opens in the order of its chart, unless a query has chosen one.
function firstSortOf(preview, choice) {
  if (!choice || choice.keepsOrder || isPartial(preview) || preview.chart.kind === "query") return null;
  return choice.kind === "line" ? choice.keys.find(isTimeAxis) : choice.values.at(-1);
}

function tableTools(preview, columns, table, name) {
  const count = plural(preview.rows.length, "row");
  const isWhole = omissions(preview).length === 0;
  const remark = isWhole ? "" : isPartial(preview) ? ` (first ${preview.rows.length} rows)` : " (incomplete)";
  const onclick = () => downloadCsv(columns, table.order(), name, remark);
  return el(
    "div.tools",
    el("span", isPartial(preview) ? `The first ${count}` : count),
    el("button.download", { onclick }, isWhole ? "Download CSV" : "Download CSV of this part only"),
  );
}

// Fills `parent`, which must be in the document. `name` is that of the CSV file.
function showResult(parent, preview, name) {
  if (preview.format_version > PREVIEW_VERSION)
    return patch(parent, el("p.empty", "A later version of minimr made this preview."));
  if (preview.error)
    return patch(parent, el("p.notice.bad", `The result could not be read: ${preview.error}`));
  if (preview.rows.length === 0)
    return patch(parent, omissionNotice(preview) || el("p.empty", "The result has no rows."));
  const columns = readColumns(preview);
  const choices = chooseCharts(preview, columns).map((choice) => withScope(choice, preview, columns));
  const table = resultTable(columns, firstSortOf(preview, choices[0]));
  const figure = choices.length > 0 && el("figure");
  const layout = !figure ? "table-only" : columns.length <= 3 ? "side-by-side" : "";
  const body = el(`div.result.${layout}`, figure, el("div", tableTools(preview, columns, table, name), table.element));
  parent.replaceChildren(...nodesOf([omissionNotice(preview), body, chartAdvice(preview, columns)]));
  if (figure) showCharts(figure, choices);
}

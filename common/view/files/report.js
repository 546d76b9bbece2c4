// A report: a section for each preview in #data.
"use strict";

function titleOf(preview) {
  return preview.name ?? preview.output;
}

function inputsOf({ inputs, input_count: count }) {
  const names = inputs.map((path) => el("span", path));
  const more = count > inputs.length && ` and ${formatNumber(count - inputs.length)} more`;
  return count > 0 && [names.map((name, at) => [at > 0 && ", ", name]), more];
}

function addSection(main, preview, at) {
  const { steps, row_count: rows } = preview;
  const body = el("div");
  const summary = facts([
    [preview.input_count === 1 ? "Input" : "Inputs", inputsOf(preview)],
    [steps > 1 ? "Rows read by all steps" : "Rows read", formatNumber(preview.input_rows)],
    ["Rows in the result", rows === null ? `over ${formatNumber(preview.rows.length)}` : formatNumber(rows)],
  ]);
  const question = preview.question !== preview.job || preview.queries.length === 0;
  const head = [
    el("h2.title", titleOf(preview)),
    question && el("p.question.muted.small", preview.question),
    queryBoxes(preview.queries, preview.queries.length > 1),
    summary,
  ];
  const stages = preview.stages && el("details.how", el("summary", "Stages"), stageGraph(preview.stages, true));
  main.append(el("section.card", { id: `result-${at + 1}` }, head, warningNotices(preview.warnings), body, stages));
  showResult(body, preview, titleOf(preview));
}

function showReport(previews) {
  const main = el("main.report", el("h1", document.title));
  const links = previews.map((preview, at) => el("a", { href: `#result-${at + 1}` }, titleOf(preview)));
  if (previews.length > 1) main.append(el("nav.contents", { "aria-label": "Contents" }, links));
  document.body.append(main);
  previews.forEach((preview, at) => addSection(main, preview, at));
  main.append(el("footer", "Made with minimr. This file needs no network."));
}

showReport(JSON.parse(document.getElementById("data").textContent));

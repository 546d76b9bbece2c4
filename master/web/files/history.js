// The master keeps a preview as it was made. One from before jobs declared their charts has only
// the job's name and parameters, and gets its chart here. No new job needs a line.

// As mrctl splits a list parameter: at commas outside quotes and brackets.
function splitList(texts) {
  if (texts.length !== 1) return texts;
  const items = [""];
  let depth = 0;
  for (const [token] of texts[0].matchAll(/"[^"]*"|'[^']*'|`[^`]*`|[^]/g)) {
    depth += (token === "(") - (token === ")");
    if (token === "," && depth === 0) items.push("");
    else items[items.length - 1] += token;
  }
  return items.map((item) => item.trim());
}

function formerChart(job, { by, group, compute, select }) {
  if (job === "aggregate") return { kind: "totals", totals: splitList(compute) };
  if (job === "topn")
    return { kind: "ranking", rank: by[0], groups: splitList(group), selected: splitList(select), selector: "select" };
  if (job === "order-topn") return { kind: "ranking", rank: "amount", label: "product", groups: ["order"] };
  return { kind: ["sort", "grep", "join"].includes(job) ? "none" : "table" };
}

function upgradePreview(preview) {
  return preview.chart || !preview.params ? preview : { ...preview, chart: formerChart(preview.job, preview.params) };
}

// Draws a chart that choice.js has chosen, with Chart.js.

const BARS_MAX = 20;
const BAR_PITCH = 30;
const TWO_LINE_PITCH = 42;
const SHORT_LABEL = 15;
const NARROW_CHART = 500;
const LINES_MAX = 6;
const LINE_HEIGHT = 320;
const DATE_PITCH = 105;
const COMPACT_FORMAT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

// Chart.js asks again at each update, so its colours follow the theme.
function themed(name) {
  return () => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
}

function labelOf(keys, row) {
  const label = keys.map((key) => key.cells[row] || "(empty)").join(" · ");
  return label.replace(/\s+/g, " ") || `row ${row + 1}`;
}

// The longest start of `text` that fits with `mark` after it, and has at least a character.
function startThatFits(context, text, width, mark) {
  const characters = [...text].slice(0, 120);
  while (characters.length > 1 && context.measureText(characters.join("") + mark).width > width)
    characters.pop();
  return characters.join("");
}

// One line, or two. Chinese may break anywhere; other text breaks at a space, if one is near.
function fitLines(context, text, width) {
  context.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
  const fits = (line) => context.measureText(line).width <= width;
  if (fits(text)) return text;
  const start = startThatFits(context, text, width, "");
  const isInWord = /^\w\w/.test(text.slice(start.length - 1));
  const first = isInWord ? start.replace(/(?<=\W)\w{1,10}$/, "") : start;
  const rest = text.slice(first.length).trim();
  return [first.trim(), fits(rest) ? rest : `${startThatFits(context, rest, width, "…")}…`];
}

// From the cell's text, which has digits that a double has not.
function groupDigits(cell) {
  return cell.replace(/^-?\d+(?=\.\d+$|$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

// A tooltip does not wrap by itself.
function wrapText(text) {
  return text.match(/.{1,24}/gu)?.slice(0, 6) ?? "";
}

function axis(ticks, hasGrid) {
  return {
    grid: { display: hasGrid, color: themed("line"), drawBorder: false, tickLength: 0 },
    ticks: { color: themed(hasGrid ? "muted" : "text"), padding: 8, maxRotation: 0, ...ticks },
  };
}

function valueAxis(values) {
  const isLarge = values.some((value) => Math.abs(value) >= 1e5);
  const callback = (value) => (isLarge ? COMPACT_FORMAT.format(value) : formatNumber(value));
  const precision = values.every(Number.isInteger) ? 0 : undefined;
  return { ...axis({ callback, precision, maxTicksLimit: 7 }, true), beginAtZero: true };
}

// Writes each bar's value after it, in room that is kept free on the right.
function valueLabels(texts) {
  const widest = (context) => Math.max(...texts.map((text) => context.measureText(text).width));
  const hasRoom = (chart) => widest(chart.ctx) < chart.width / 3;
  const setFont = (context) => (context.font = `12px ${Chart.defaults.font.family}`);
  return {
    id: "valueLabels",
    beforeLayout(chart) {
      setFont(chart.ctx);
      chart.options.scales.x.ticks.maxTicksLimit = chart.width < NARROW_CHART ? 3 : 5;
      chart.options.layout.padding = { right: hasRoom(chart) ? widest(chart.ctx) + 10 : 0 };
    },
    afterDatasetsDraw(chart) {
      const { ctx: context } = chart;
      setFont(context);
      if (!hasRoom(chart)) return;
      Object.assign(context, { fillStyle: themed("muted")(), textAlign: "left", textBaseline: "middle" });
      chart.getDatasetMeta(0).data.forEach((bar, at) => {
        context.fillText(texts[at], Math.max(bar.x, bar.base) + 6, bar.y);
      });
    },
  };
}

function barChart({ kind, keys, values, keepsOrder, scope }) {
  const top = values.at(-1).numbers;
  const all = [...top.keys()].filter((row) => values.every(({ numbers }) => !isNaN(numbers[row])));
  const rows = (keepsOrder ? all : all.sort((a, b) => top[b] - top[a])).slice(0, BARS_MAX);
  const labels = rows.map((row) => labelOf(keys, row));
  const ends = rows.map((row) => values.map(({ numbers }) => numbers[row]));
  const texts = rows.map((row) => [...new Set(values.map(({ cells }) => groupDigits(cells[row])))].join(" – "));
  const dataset = {
    data: ends.map((pair) => (kind === "range" ? pair : pair[0])),
    backgroundColor: themed("series-0"),
    hoverBackgroundColor: themed("accent"),
    borderRadius: 3,
    borderSkipped: kind === "range" ? false : "start",
    minBarLength: kind === "range" ? 5 : 0,
    maxBarThickness: 20,
  };
  function fitLabel(at) {
    return fitLines(this.chart.ctx, labels[at], Math.min(this.chart.width * 0.4, this.maxWidth - 20));
  }
  const title = ([item]) => wrapText(labels[item.dataIndex]);
  return {
    height: rows.length * (labels.some((label) => label.length > SHORT_LABEL) ? TWO_LINE_PITCH : BAR_PITCH) + 44,
    remark: (all.length > rows.length || scope) && `the ${keepsOrder ? "first" : "largest"} ${rows.length}`,
    type: "bar",
    data: { labels, datasets: [dataset] },
    plugins: [valueLabels(texts)],
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: { x: valueAxis(ends.flat()), y: axis({ callback: fitLabel, autoSkip: false }, false) },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { title, label: (item) => texts[item.dataIndex] } },
      },
    },
  };
}

// A line for each value of the keys that are not the date, the largest first.
function linesOf(when, others, value) {
  const lines = new Map();
  when.dates.places.forEach((x, row) => {
    const label = others.length > 0 ? labelOf(others, row) : value.name;
    const y = value.numbers[row];
    if (isNaN(x) || isNaN(y)) return;
    if (!lines.has(label)) lines.set(label, { label, data: [], total: 0 });
    lines.get(label).data.push({ x, y });
    lines.get(label).total += Math.abs(y);
  });
  return [...lines.values()].sort((a, b) => b.total - a.total);
}

// On whole strides, and as many as have room.
function spaceDates(scale, stride) {
  const first = Math.ceil(scale.min);
  const room = Math.max(Math.floor(scale.chart.width / DATE_PITCH) - 1, 1);
  const step = stride * Math.max(Math.ceil((scale.max - first) / room / stride), 1);
  scale.ticks = [];
  for (let value = first; value <= scale.max; value += step) scale.ticks.push({ value });
}

// The usual distance between dates: 7 for weeks that are given as days. Two dates show none.
function strideOf(places) {
  const divisor = (a, b) => (b === 0 ? a : divisor(b, a % b));
  const known = [...new Set(places.filter(Number.isFinite))];
  return known.length > 2 ? known.reduce((stride, place) => divisor(stride, Math.abs(place - known[0])), 0) : 1;
}

function lineChart({ keys, values: [value] }) {
  const when = keys.find(isTimeAxis);
  const lines = linesOf(when, keys.filter((key) => key !== when), value);
  const stride = strideOf(when.dates.places);
  const datasets = lines.slice(0, LINES_MAX).map(({ label, data }, at) => ({
    label: [...label].length > 24 ? `${[...label].slice(0, 23).join("")}…` : label,
    data: data.sort((a, b) => a.x - b.x),
    borderColor: themed(`series-${at}`),
    backgroundColor: themed(`series-${at}`),
    borderWidth: 2,
    segment: { borderDash: ({ p0, p1 }) => (p1.parsed.x - p0.parsed.x > stride ? [3, 5] : undefined) },
    pointRadius: data.length > 40 ? 0 : 3,
  }));
  const hasGaps = datasets.some(({ data }) => data.at(-1).x - data[0].x >= data.length * stride);
  const { label } = when.dates.unit;
  const dateAxis = axis({ callback: label, color: themed("muted"), autoSkip: false }, false);
  const legend = { color: themed("text"), usePointStyle: true, boxHeight: 7 };
  return {
    height: LINE_HEIGHT,
    remark: [
      lines.length > LINES_MAX && `the largest ${LINES_MAX} of ${plural(lines.length, "line")}`,
      hasGaps && "dashed where there are no rows",
    ].filter(Boolean).join(", "),
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: { ...dateAxis, type: "linear", bounds: "data", afterBuildTicks: (scale) => spaceDates(scale, stride) },
        y: valueAxis(datasets.flatMap(({ data }) => data.map(({ y }) => y))),
      },
      plugins: {
        legend: { display: keys.length > 1, position: "bottom", labels: legend },
        tooltip: { callbacks: { title: ([item]) => label(item.parsed.x) } },
      },
    },
  };
}

function drawChart(frame, caption, choice) {
  const { height, remark, ...chart } = choice.kind === "line" ? lineChart(choice) : barChart(choice);
  const by = choice.keys.map((key) => key.name).join(" and ");
  const title = by ? `${choice.name} by ${by}` : choice.name;
  const canvas = el("canvas", { role: "img", "aria-label": `Chart of ${title}`, "data-kind": choice.kind });
  const limits = [remark, choice.scope].filter(Boolean).join(choice.kind === "line" ? ", " : " ");
  patch(caption, title, limits && el("span.muted", ` (${limits})`));
  dropCharts(frame);
  frame.replaceChildren(canvas);
  frame.style.height = `${height}px`;
  Object.assign(Chart.defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 13 });
  Object.assign(chart.options, { animation: false, maintainAspectRatio: false, layout: {} });
  new Chart(canvas, chart);
}

// Chart.js holds on to a chart until it is told otherwise.
function dropCharts(parent) {
  for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
}

function refreshCharts() {
  for (const chart of Object.values(Chart.instances)) {
    chart.resize();
    chart.update();
  }
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refreshCharts);
matchMedia("print").addEventListener("change", refreshCharts);

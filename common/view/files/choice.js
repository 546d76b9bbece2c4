// Which charts suit a result, given what its job declares (struct mr_chart in jobs/job.h). Each is
// {kind, name, keys, values}: the columns that label a row, and the one that is drawn, or for a
// range, its two.

const KEYS_MAX = 3;
// A column of numbers that is named so labels its rows, unless it is also named as a total.
const KEY_NAME = /(^|[\W_])(id|no|nr|number|code|zip|year|quarter|month|week|(week)?day|dow|hour|minute|rank|bucket)$|key$|^(year|quarter|month|week|day\w*|isodow|hour|minute|extract|date_?part)\(|编号$|年$|月$/i;
const TOTAL_NAME = /(^|[\W_])(count|sum|avg|mean|median|min|max|total|per)([\W_]|$)/i;

function isTimeAxis(column) {
  return column.dates !== null && new Set(column.cells).size > 1;
}

function chartsOfMeasures(keys, measures) {
  const kind = keys.some(isTimeAxis) ? "line" : "bars";
  return measures
    .filter((column) => column.numbers)
    .map((column) => ({ kind, name: column.name, keys, values: [column] }));
}

// min(v) and max(v) of one value make a range, whatever their columns are called.
function rangesOf(keys, measures, calls) {
  const parsed = calls.map((call) => /^(min|max)\s*\((.*)\)/i.exec(call.trim()) ?? []);
  return parsed.flatMap(([, name, argument], low) => {
    const high = parsed.findIndex((call) => call[1]?.toLowerCase() === "max" && call[2] === argument);
    const values = [measures[low], measures[high]];
    if (name?.toLowerCase() !== "min" || !values.every((column) => column?.numbers)) return [];
    return [{ kind: "range", name: `${values[0].name} to ${values[1].name}`, keys, values }];
  });
}

function chartsWithRanges(keys, measures, calls) {
  const [ranges, others] = [rangesOf(keys, measures, calls), chartsOfMeasures(keys, measures)];
  return others[0]?.kind === "line" ? [...others, ...ranges] : [...ranges, ...others];
}

function chartsOfTotals(columns, { totals = [] }, width) {
  const keys = columns.slice(0, width - Math.max(totals.length, 1));
  return keys.length > 0 ? chartsWithRanges(keys, columns.slice(keys.length), totals) : [];
}

// The column of a ranking that holds `value`: a name, a column's number or an expression.
function findSelected(columns, { selected = [] }, value) {
  const namesOf = (text) => text.split(/\sas\s/i).map((name) => name.replace(/[\s`]/g, "").toLowerCase());
  const isMeant = (column, at) =>
    [column.name, selected[at] ?? String(at + 1)].flatMap(namesOf).some((name) => namesOf(value).includes(name));
  return columns.find(isMeant);
}

// The rows are ranked already, and stay in their order. Any other column of numbers could be an id.
function chartsOfRanking(columns, chart) {
  const named = (value) => findSelected(columns, chart, value);
  const value = named(chart.rank ?? "");
  if (!value?.numbers) return [];
  const grouping = (chart.groups ?? []).map(named).filter(Boolean);
  const others = columns.filter((column) => column !== value && !grouping.includes(column));
  const variety = (column) => (column.numbers ? 0 : new Set(column.cells).size);
  const [label] = chart.label ? [named(chart.label)] : others.sort((a, b) => variety(b) - variety(a));
  const keys = [...grouping, label].filter(Boolean);
  return [{ kind: "bars", name: value.name, keys, values: [value], keepsOrder: true }];
}

function tellRowsApart(keys) {
  const labels = keys[0].cells.map((_, row) => JSON.stringify(keys.map((key) => key.cells[row])));
  return new Set(labels).size === labels.length;
}

function chartsOfTable([key, ...measures]) {
  return tellRowsApart([key]) ? chartsOfMeasures([key], measures) : [];
}

function isKey({ name, numbers, dates }) {
  return !numbers || (!TOTAL_NAME.test(name) && (dates !== null || KEY_NAME.test(name)));
}

// As few as tell the rows apart: a date that comes first, a name, or the first keys together.
function chooseKeys(keys) {
  const alone = [
    ...keys.slice(0, 1).filter(isTimeAxis),
    ...keys.slice(0, KEYS_MAX).filter((key) => !key.numbers && !key.dates),
  ];
  const together = keys.slice(0, KEYS_MAX).map((_, at) => keys.slice(0, at + 1));
  const first = keys.length > 1 && !keys[0].numbers && !keys[0].dates ? together.slice(0, 2) : [];
  return [...first, ...alone.map((key) => [key]), ...together].find(tellRowsApart);
}

function isSorted({ numbers }) {
  const known = numbers.filter(Number.isFinite);
  const runs = (direction) => known.every((value, at) => at === 0 || direction * (value - known[at - 1]) >= 0);
  return known.length > 2 && known[0] !== known.at(-1) && (runs(1) || runs(-1));
}

// A query has put its rows in order. They keep it if all get a bar, or if it is the order of what
// is drawn; and such a column is drawn first. A table of nothing but amounts is a histogram.
function chartsOfQuery(columns) {
  const named = columns.filter(isKey);
  const candidates = named.length > 0 ? named : columns.slice(0, 1);
  const keys = columns[0].cells.length > 1 && chooseKeys(candidates);
  if (!keys) return [];
  const measures = columns.filter((column) => !candidates.includes(column));
  const fits = columns[0].cells.length <= BARS_MAX;
  const charts = chartsWithRanges(keys, measures, measures.map(({ name }) => name)).map((chart) => {
    const isRanked = chart.kind === "bars" && isSorted(chart.values[0]);
    return { ...chart, isRanked, keepsOrder: chart.kind !== "line" && (fits || isRanked) };
  });
  return charts.sort((a, b) => b.isRanked - a.isRanked);
}

function chooseCharts({ chart, column_count: width }, columns) {
  const choosers = { table: chartsOfTable, totals: chartsOfTotals, ranking: chartsOfRanking, query: chartsOfQuery };
  return choosers[chart.kind]?.(columns, chart, width) ?? [];
}

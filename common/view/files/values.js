// What a preview's cells mean. They are text as it was typed, such as "¥1,299.50" or "261,96".

const NUMBER_PATTERNS = {
  ".": /^[+-]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i,
  ",": /^[+-]?(?:(?:\d{1,3}(?:\.\d{3})+|\d+)(?:,\d*)?|,\d+)(?:e[+-]?\d+)?$/i,
};

// NaN if the cell is no number.
function readNumber(cell, decimalMark) {
  const bare = cell.replace(/\p{Sc}/u, "").trim().replace(/(?<=\d)[ \u00a0\u202f'](?=\d{3})/g, "");
  const marks = decimalMark in NUMBER_PATTERNS ? [decimalMark] : [".", ","];
  const mark = marks.find((candidate) => NUMBER_PATTERNS[candidate].test(bare));
  if (mark === undefined) return NaN;
  return Number(bare.replaceAll(mark === "." ? "," : ".", "").replace(",", "."));
}

const MINUTE_MS = 60 * 1000;
const DAY_MS = 24 * 60 * MINUTE_MS;

// Each turns a date into a whole number of its unit, so that gaps keep their width, and back.
// The first that reads a column is taken, so the first days of months count as months.
const DATE_UNITS = {
  year: { pattern: /^(\d{4})(?:-01-01(?: 00:00:00)?)?$/, place: (year) => year, label: String },
  month: {
    pattern: /^(\d{4})[-/年](0?[1-9]|1[0-2])(?:月|-01(?: 00:00:00)?)?$/,
    place: (year, month) => year * 12 + month - 1,
    label: (place) => `${Math.floor(place / 12)}-${String((place % 12) + 1).padStart(2, "0")}`,
  },
  day: {
    pattern: /^(\d{4})[-/年](\d\d?)[-/月](\d\d?)日?(?: 00:00:00)?$/,
    place: (year, month, day) => Date.UTC(year, month - 1, day) / DAY_MS,
    label: (place) => new Date(place * DAY_MS).toISOString().slice(0, 10),
  },
  minute: {
    pattern: /^(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d):00$/,
    place: (year, month, day, hour, minute) => Date.UTC(year, month - 1, day, hour, minute) / MINUTE_MS,
    label: (place) => new Date(place * MINUTE_MS).toISOString().slice(5, 16).replace("T", " "),
  },
};

function readDate(cell, unit) {
  const match = unit.pattern.exec(cell);
  return match ? unit.place(...match.slice(1).map(Number)) : NaN;
}

// A column's cells as `read` gives them, if it reads all that are not empty; else null.
function readAll(cells, read) {
  const values = cells.map((cell) => (cell === "" ? NaN : read(cell)));
  const isSound = values.every((value, row) => Number.isFinite(value) || cells[row] === "");
  return isSound && values.some(Number.isFinite) ? values : null;
}

// Four digits are a year only under a name that says so.
function readDates(cells, name) {
  for (const unit of Object.values(DATE_UNITS)) {
    if (unit === DATE_UNITS.year && cells.some((cell) => cell.length === 4) && !/year|年/i.test(name)) continue;
    const places = readAll(cells, (cell) => readDate(cell, unit));
    if (places) return { unit, places };
  }
  return null;
}

// A job that declares no columns may still write them, by custom with tabs between.
function splitAtTabs(preview) {
  const rows = preview.rows.map(([line]) => line.split("\t"));
  const width = rows[0]?.length;
  if (!(width > 1 && width <= 100) || rows.some((row) => row.length !== width)) return preview;
  return { ...preview, rows, columns: rows[0].map(() => ({ name: null, decimal_mark: "." })) };
}

// Each column as {name, cells, numbers, dates}; the last two are null where it holds none. Digits
// in a column whose type is text, such as a postcode, are no number.
function readColumns(preview) {
  const isUndivided = preview.chart.kind === "table" && preview.columns.length === 1 && !preview.columns[0].name;
  const { rows, columns } = isUndivided ? splitAtTabs(preview) : preview;
  return columns.map((column, at) => {
    const name = column.name ?? (columns.length === 1 ? "line" : `column ${at + 1}`);
    const cells = rows.map((row) => row[at]);
    const numbers = column.type === "text" ? null : readAll(cells, (cell) => readNumber(cell, column.decimal_mark));
    return { name, cells, numbers, dates: readDates(cells, name) };
  });
}

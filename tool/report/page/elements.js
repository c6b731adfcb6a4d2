"use strict";
// The page's building blocks. Strings only ever become text nodes.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return made;
}

const div = (className, ...children) => element("div", { className }, ...children);
const soft = (...children) => element("p", { className: "soft" }, ...children);
const card = (width, title, note, ...body) =>
  element("section", { className: `card ${width}` }, element("h3", {}, title), soft(note), ...body);
const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const count = (value) => value.toLocaleString("en");
const settings = (config) => Object.entries(config).map(([name, value]) => `${name}=${value}`);
const configText = (config) => settings(config).join(" ");
const sameConfig = (a, b) => Boolean(b) && Object.keys({ ...a, ...b }).every((name) => a[name] === b[name]);
const shortCommit = (commit) => commit.replace(/^([0-9a-f]{8})[0-9a-f]+/, "$1");

function timeText(ms, digits = 4) {
  if (ms === 0) {
    return "0";
  }
  const [scale, unit] = ms >= 1000 ? [1e-3, "s"] : ms >= 1 ? [1, "ms"] : [1e3, "µs"];
  return `${rounded(ms * scale, digits)} ${unit}`;
}

function rateText(value, unit) {
  const power = Math.min(Math.max(Math.floor(Math.log10(value) / 3 + 1e-9), 0), 5);
  return `${rounded(value / 1000 ** power)} ${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

const isMissing = (value) => value === undefined || value === null;

function compareValues(a, b) {
  return typeof a === "number" && typeof b === "number"
    ? a - b
    : String(a).localeCompare(String(b), "en", { numeric: true });
}

// A column is {title, value(row), text(value)?, style?}. One without any value is left out.
function sortableTable(allColumns, rows, { rowClass = () => "", onClick, searchable, short } = {}) {
  const pageLength = 200;
  const columns = allColumns.filter((column) => rows.some((row) => !isMissing(column.value(row)) && column.value(row) !== ""));
  const styles = columns.map(
    (column) => column.style ?? (rows.some((row) => typeof column.value(row) === "number") ? "number" : ""));
  const cellText = (column, row) => (isMissing(column.value(row)) ? "" : (column.text ?? String)(column.value(row)));
  const body = element("tbody", {});
  const search = element("input", { type: "search", placeholder: "Filter, as in BLOCK=256 or crash", ariaLabel: "Filter" });
  const more = element("button", { className: "more" });
  let ordered = rows;
  let shown = pageLength;

  function matches(row, word) {
    return columns.some((column) =>
      word.includes("=")
        ? `${column.title}=${cellText(column, row)}`.toLowerCase() === word
        : cellText(column, row).toLowerCase().includes(word));
  }
  function line(row) {
    const cells = columns.map((column, index) => element("td", { className: styles[index] }, cellText(column, row)));
    const made = element("tr", { className: `${rowClass(row)} ${onClick ? "link" : ""}` }, cells);
    if (onClick) {
      made.tabIndex = 0;
      made.onclick = () => onClick(row);
      made.onkeydown = (event) => event.key === "Enter" && onClick(row);
    }
    return made;
  }
  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const kept = ordered.filter((row) => words.every((word) => matches(row, word)));
    body.replaceChildren(...kept.slice(0, shown).map(line));
    more.hidden = kept.length <= shown;
    more.textContent = `Show more (${count(kept.length - shown)} left)`;
  }
  function sortBy(column, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    ordered = [...ordered].sort((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      return isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : sign * compareValues(a, b);
    });
    draw();
  }
  const headings = columns.map((column, index) => {
    const heading = element("th", { className: styles[index] === "number" ? "number" : "" }, element("button", {}, column.title));
    heading.onclick = () => sortBy(column, heading);
    return heading;
  });
  search.oninput = draw;
  more.onclick = () => {
    shown += 5 * pageLength;
    draw();
  };
  draw();
  const table = element("table", {}, element("thead", {}, element("tr", {}, headings)), body);
  return Object.assign(div("", searchable && search, div(short ? "scroll short" : "scroll", table, more)), { draw });
}

// Each function here returns one drawing.

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: themeColour("soft"), borderColor: themeColour("rule") });
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.align = "end";
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxWidth: 7, boxHeight: 7, padding: 8 });

// A point may carry a `tip`: the lines of its tooltip.
function plot(name, type, datasets, options, labels) {
  const canvas = element("canvas", { id: name, role: "img", ariaLabel: name });
  const holder = div("plot", canvas);
  const tooltip = { displayColors: false, filter: (item) => item.raw.tip, callbacks: { label: (item) => item.raw.tip } };
  const legend = { labels: { filter: (item) => item.text } };
  // Chart.js measures the canvas, so the canvas must be in the page first.
  queueMicrotask(() => new Chart(canvas, {
    type,
    data: { labels, datasets: datasets.filter((set) => set.data.length > 0) },
    options: { ...options, plugins: { tooltip, legend, ...options.plugins } },
  }));
  return holder;
}

const painted = (colour, opacity = "") => ({ borderColor: themeColour(colour), backgroundColor: themeColour(colour) + opacity });
const asLine = { showLine: true, pointRadius: 0, pointStyle: "line", borderWidth: 2 };
const titled = (text) => ({ title: { display: true, text } });

function logAxis(min, max, text) {
  const decades = Math.log10(max / min);
  if (decades < 0.6) {
    return { min, max, ticks: { callback: text, maxTicksLimit: 7, includeBounds: false } };
  }
  const leading = decades > 3 ? [1] : decades > 1.3 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); power <= Math.log10(max); ++power) {
    ticks.push(...leading.map((digit) => digit * 10 ** power).filter((value) => value >= min && value <= max));
  }
  return {
    type: "logarithmic", min, max, ticks: { callback: text, maxRotation: 0 },
    afterBuildTicks: (axis) => (axis.ticks = ticks.map((value) => ({ value }))),
  };
}

function horizontalBars(name, dataset, tickText) {
  return plot(name, "bar", [{ ...dataset, maxBarThickness: 30, borderRadius: 3 }], {
    indexAxis: "y",
    plugins: { legend: { display: false } },
    scales: { x: { min: 0, ticks: { callback: tickText, maxRotation: 0 } }, y: { grid: { display: false }, ticks: { autoSkip: false } } },
  }, [...new Set(dataset.data.map((bar) => bar.y))]);
}

const extent = (values) => values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

// Roofs are named where they lie, which reads better than a legend of grey lines.
const roofNames = {
  id: "roofNames",
  afterDatasetsDraw(chart) {
    const pen = chart.ctx;
    chart.data.datasets.forEach((set, index) => {
      if (!set.roofName) {
        return;
      }
      const [from, to] = chart.getDatasetMeta(index).data;
      const flat = from.y === to.y;
      pen.save();
      pen.translate(flat ? to.x - 4 : (from.x + to.x) / 2, flat ? to.y : (from.y + to.y) / 2);
      pen.rotate(Math.atan2(to.y - from.y, to.x - from.x));
      Object.assign(pen, { fillStyle: set.borderColor, textAlign: flat ? "right" : "center", font: `11px ${Chart.defaults.font.family}` });
      pen.fillText(set.roofName, 0, -5);
      pen.restore();
    });
  },
};
Chart.register(roofNames);

const onRoofline = (kernel) => kernel.flops && kernel.bytes && kernel.time_ms;
const perSecond = (kernel, amount) => (kernel[amount] / kernel.time_ms) * 1e3;

function roofline(kernels, ceilings) {
  const points = kernels.filter(onRoofline).map((kernel) => {
    const [x, y] = [kernel.flops / kernel.bytes, perSecond(kernel, "flops")];
    const rates = `${rateText(y, "FLOP/s")}, ${rateText(y / x, "B/s")}, ${rounded(x)} FLOP/byte`;
    return { x, y, role: kernel.role, tip: [kernel.name, configText(kernel.config), rates].filter(Boolean) };
  });
  const used = new Set(kernels.filter(onRoofline).map((kernel) => kernel.precision || "fp32"));
  const peaks = Object.entries(ceilings?.flops_per_second ?? {}).filter(([name, rate]) => rate > 0 && used.has(name));
  const bandwidths = peaks.length > 0 ? Object.entries(ceilings.bytes_per_second).filter(([, rate]) => rate > 0) : [];
  const top = Math.max(...peaks.map(([, rate]) => rate));
  const widest = Math.max(...bandwidths.map(([, rate]) => rate));
  const [leftmost, rightmost] = extent([...points.map((point) => point.x), ...bandwidths.map(([, rate]) => top / rate)]);
  const [left, right] = [leftmost / 8, rightmost * 8];
  const roof = (roofName, main, data) => ({ ...asLine, ...painted(main ? "ink" : "soft"), borderWidth: main ? 2 : 1, label: "", roofName, data, order: 2 });
  const roofs = [
    ...bandwidths.map(([name, rate]) =>
      roof(`${name.toUpperCase()} ${rateText(rate, "B/s")}`, name === "dram", [{ x: left, y: left * rate }, { x: top / rate, y: top }])),
    ...peaks.map(([name, rate]) =>
      roof(`${name} ${rateText(rate, "FLOP/s")}`, true, [{ x: Math.max(left, rate / widest), y: rate }, { x: right, y: rate }])),
  ];
  const marks = (label, role, colour, style) =>
    ({ label, ...painted(colour), pointRadius: 6, pointHoverRadius: 8, ...style, data: points.filter((point) => point.role === role) });
  const [low, high] = extent([...points, ...roofs.flatMap((set) => set.data)].map((point) => point.y));
  return plot("roofline", "scatter", [
    marks("tuned", "tuned", "tuned"),
    marks("default", "default", "default", { pointStyle: "rectRot", pointRadius: 7 }),
    marks("profiled", "", "trial"),
    ...roofs,
  ], {
    scales: {
      x: { ...logAxis(left, right, (value) => rounded(value)), ...titled("FLOP per byte of main memory") },
      y: { ...logAxis(low / 2, high * 2.5, (value) => rateText(value, "")), ...titled("FLOP/s") },
    },
  });
}

// A kernel with no floating-point work has no place on a roofline, but still has a roof.
function bandwidthBars(kernels, ceilings) {
  const peak = ceilings?.bytes_per_second.dram;
  const bars = kernels.slice(0, 10).map((kernel) => ({
    x: perSecond(kernel, "bytes"), y: `${kernel.name.slice(0, 30)} ${kernel.role}`.trim(), colour: kernel.role || "trial",
  })).concat(peak ? [{ x: peak, y: "DRAM ceiling", colour: "soft" }] : []);
  const data = bars.map((bar) => ({ ...bar, tip: rateText(bar.x, "B/s") }));
  const backgroundColor = bars.map((bar) => themeColour(bar.colour));
  return horizontalBars("bandwidth", { data, backgroundColor }, (value) => (value > 0 ? rateText(value, "B/s") : "0"));
}

function convergence(tuning) {
  const tried = [...tuning.search.configurations].sort((a, b) => a.order - b.order);
  const working = tried.filter((entry) => entry.status === "ok");
  const [fastest, slowest] = extent(working.map((entry) => entry.time_ms));
  const [low, high] = [fastest / 1.12, slowest * 1.25];
  const point = (entry) => ({ x: entry.order, y: entry.time_ms, tip: [timeText(entry.time_ms), configText(entry.config)] });
  const records = [];
  for (const entry of working) {
    if (records.length === 0 || entry.score < records.at(-1).score) {
      records.push(entry);
    }
  }
  const last = tuning.search.tried;
  const failures = tried.filter((entry) => entry.status !== "ok")
    .map((entry) => ({ x: entry.order, y: slowest * 1.14, tip: [entry.status, configText(entry.config)] }));
  const small = tried.length > 400 ? 1.5 : 3;
  const baseline = tuning.default?.time_ms ? [1, last].map((x) => ({ x, y: tuning.default.time_ms })) : [];
  return plot("convergence", "scatter", [
    { label: "", ...painted("tuned"), pointRadius: 6, data: working.filter((entry) => sameConfig(entry.config, tuning.best?.config)).map(point) },
    { label: "best so far", ...asLine, ...painted("tuned"), stepped: "before", data: [...records.map(point), { x: last, y: records.at(-1).time_ms }] },
    { label: "default", ...asLine, ...painted("default"), borderDash: [5, 4], borderWidth: 1.5, data: baseline },
    { label: "tried", ...painted("trial", "88"), borderWidth: 0, pointRadius: small, data: working.map(point) },
    { label: "failed", ...painted("failed"), pointStyle: "crossRot", pointRadius: small + 1, data: failures },
  ], {
    scales: {
      x: { min: 0, max: last + 1, ticks: { precision: 0, includeBounds: false, maxRotation: 0 }, ...titled("Configurations tried") },
      y: logAxis(low, high, (value) => timeText(value, 3)),
    },
  });
}

function importanceBars(importance) {
  const shown = importance.slice(0, 12);
  const data = shown.map((entry) => ({ x: 100 * entry.share, y: entry.parameter, tip: `${(100 * entry.share).toFixed(1)}%` }));
  return horizontalBars("importance", { ...painted("trial"), data }, (value) => `${value}%`);
}

// From green, for the best, through yellow to red, for the worst or four times the best.
function heatColour(ratio, worst) {
  const share = Math.min(Math.log(ratio) / Math.log(Math.min(Math.max(worst, 1.25), 4)), 1) ** 0.7;
  return `hsl(${150 - 142 * share}, ${52 + 26 * share}%, ${60 + 56 * share * (1 - share) + 6 * share}%)`;
}

function heatMap(tuning, across, down) {
  const entries = tuning.search.configurations;
  const valuesOf = (name) => [...new Set(entries.map((entry) => entry.config[name]))].sort(compareValues);
  const [columns, rows] = [valuesOf(across), valuesOf(down)];
  const key = (x, y) => JSON.stringify([x, y]);
  // The entries come best first, so each cell keeps its best.
  const cells = new Map([...entries].reverse().map((entry) => [key(entry.config[across], entry.config[down]), entry]));
  const ratioOf = (entry) => (entries[0].score > 0 ? entry.score / entries[0].score : Math.max(entry.time_ms / entries[0].time_ms, 1));
  const worst = extent([...cells.values()].filter((entry) => entry.status === "ok").map(ratioOf))[1];
  function cell(entry) {
    if (entry?.status !== "ok") {
      return Object.assign(div("untried", entry ? "×" : ""), { title: entry ? `${entry.status}: ${entry.reason}` : "not tried" });
    }
    const ratio = ratioOf(entry);
    const made = div(sameConfig(entry.config, tuning.best?.config) ? "winner" : "", ratio.toFixed(ratio >= 10 ? 0 : columns.length > 10 ? 1 : 2));
    made.title = `${timeText(entry.time_ms)}\n${configText(entry.config)}`;
    Object.assign(made.style, { background: heatColour(ratio, worst), color: "#111" });
    return made;
  }
  const map = div("heat",
    [...rows].reverse().flatMap((y) => [div("axis", String(y)), ...columns.map((x) => cell(cells.get(key(x, y))))]),
    div(""), columns.map((x) => div("axis", String(x))));
  map.style.gridTemplate = `repeat(${rows.length}, 1fr) auto / auto repeat(${columns.length}, 1fr)`;
  return map;
}

function historyLines(history) {
  const labels = history.map((point, index) => `${index + 1}. ${shortCommit(point.commit) || point.date.slice(0, 10)}`);
  const series = (time, tip) => history.map((point, index) => ({ x: labels[index], y: time(point), tip: tip?.(point) }));
  const band = { label: "", ...painted("tuned", "30"), borderWidth: 0, pointRadius: 0 };
  return plot("history", "line", [
    { label: "tuned", ...painted("tuned"), borderWidth: 2,
      data: series((point) => point.time_ms, (point) => [timeText(point.time_ms), configText(point.config), point.date]) },
    { label: "default", ...painted("default"), borderWidth: 2,
      data: history.some((point) => point.default_ms) ? series((point) => point.default_ms, (point) => point.default_ms && timeText(point.default_ms)) : [] },
    { ...band, data: series((point) => point.interval_ms[0]) },
    { ...band, fill: "-1", data: series((point) => point.interval_ms[1]) },
  ], {
    scales: {
      x: { offset: true, grid: { display: false }, ticks: { maxRotation: 0, callback: (index) => labels[index].replace(/^\d+\. /, "") } },
      y: { min: 0, grace: "8%", ticks: { maxTicksLimit: 7, callback: (value) => timeText(value, 3) } },
    },
  }, labels);
}

function timeline(spans) {
  const lanes = [...new Set(spans.map((span) => span.lane))];
  const hues = new Map([...new Set(spans.map((span) => span.label))].map((label, index) => [label, (215 + 137.5 * index) % 360]));
  const data = spans.map((span) =>
    ({ x: [span.start_ms, span.end_ms], y: span.lane, tip: `${span.label}: ${timeText(span.end_ms - span.start_ms)}` }));
  const colourOf = (label) => `hsl(${hues.get(label)}, 55%, 58%)`;
  const generateLabels = () => [...hues.keys()].slice(0, 16).map((text) => ({ text, fillStyle: colourOf(text), lineWidth: 0 }));
  const drawing = plot("timeline", "bar", [{
    data, backgroundColor: spans.map((span) => colourOf(span.label)), borderColor: themeColour("card"),
    borderWidth: spans.length > 200 ? 0 : 1, borderSkipped: false,
  }], {
    indexAxis: "y",
    plugins: { legend: { onClick: null, labels: { generateLabels } } },
    scales: { x: { min: 0, ticks: { callback: (value) => timeText(value, 3) } }, y: { grid: { display: false } } },
  }, lanes);
  drawing.style.height = `${80 + 34 * lanes.length}px`;
  return drawing;
}

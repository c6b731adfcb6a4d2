// Lays the page out: a table of all that the store holds, and the chosen entry in full.

const report = JSON.parse(document.getElementById("data").textContent);
const sizeOf = (source) => source.case || configText(source.constants);

function listEntries() {
  const key = (source) => JSON.stringify([source.job, source.fingerprint, source.device, source.constants]);
  const profiles = new Map(report.profiles.map((profile) => [key(profile), profile]));
  const described = (source, kind) => ({ name: source.command?.join(" ") || source.job, kind, size: sizeOf(source), device: source.device });
  const tuned = report.tunings.map((tuning) => ({ ...described(tuning, "tuning"), tuning, profile: profiles.get(key(tuning)) }));
  const joined = new Set(tuned.map((entry) => entry.profile));
  return [
    ...tuned,
    ...report.profiles.filter((profile) => !joined.has(profile)).map((profile) => ({ ...described(profile, "profile"), profile })),
    ...report.plans.map((plan) => ({ name: plan.name, kind: plan.kind, size: "", device: plan.devices, plan })),
  ];
}

const kernelsAs = (profile, role) => profile?.kernels.filter((kernel) => kernel.role === role) ?? [];
const verdictOf = (kernels) => [...new Set(kernels.map((kernel) => kernel.verdict + (kernel.evidence === "estimate" ? " (estimate)" : "")))].join(", ");
const figure = (label, value, note, style = "") => div("", soft(label), div(`figure ${style}`, value), soft(note));

function launchText(launch) {
  const shape = (extent) => extent.join("×").replace(/(×1)+$/, "");
  const shared = launch.shared + launch.static_shared;
  return [
    `grid ${shape(launch.grid)}`, `block ${shape(launch.block)}`, launch.registers && `${launch.registers} registers`,
    shared && `${count(shared)} B shared`, launch.occupancy && `${Math.round(100 * launch.occupancy)}% occupancy`,
  ].filter(Boolean).join(" · ");
}

function headline(tuning) {
  const { best, search, trials } = tuning;
  const searched = figure("Tried", count(search?.tried ?? trials.total),
    search ? `of ${tuning.space.valid < 1e12 ? count(tuning.space.valid) : rounded(tuning.space.valid)} configurations` : "trials");
  if (!best) {
    const why = tuning.last_run.stop ? "No configuration works." : "The search did not finish. Run gputune tune again.";
    return div("card wide figures", searched, figure("Best", "none", why));
  }
  return div("card wide figures",
    figure("Best", timeText(best.time_ms), `95%: ${best.interval_ms.map((ms) => timeText(ms)).join(" to ")}`, "tuned"),
    tuning.default && figure("Default", tuning.default.time_ms ? timeText(tuning.default.time_ms) : "fails", "", "default"),
    tuning.speedup && figure("Speed-up", `${tuning.speedup.toFixed(2)}×`, `95%: ${tuning.speedup_interval.map((x) => x.toFixed(2)).join(" to ")}`),
    searched,
    div("", soft(best.ties.length > 0 ? `Winner, tied with ${best.ties.length} more` : "Winner"),
      settings(best.config).map((text) => element("span", { className: "chip code" }, text)),
      best.weakly_verified && soft("Weakly verified, by a version before 0.2.0. Run tune again."),
      best.launches.slice(0, 4).map((launch) => soft(launchText(launch)))));
}

function rooflineCard(profile) {
  const summary = (role) => {
    const kernels = kernelsAs(profile, role);
    const rate = kernels.length === 1 && onRoofline(kernels[0]) ? `, ${rateText(perSecond(kernels[0], "flops"), "FLOP/s")}` : "";
    return kernels.length > 0 ? `${role}: ${verdictOf(kernels)}${rate}` : "";
  };
  const note = ["default", "tuned"].map(summary).filter(Boolean).join("  \u2192  ") || "Against this device's measured ceilings.";
  if (profile?.kernels.some(onRoofline)) {
    return card("", "Roofline", note, roofline(profile.kernels, profile.ceilings));
  }
  const movers = profile?.kernels.filter((kernel) => kernel.bytes && kernel.time_ms) ?? [];
  return movers.length > 0 && card("", "Memory bandwidth", note, bandwidthBars(movers, profile.ceilings));
}

function heatCard(tuning) {
  const names = tuning.search.importance.map((entry) => entry.parameter);
  const distinct = (name) => new Set(tuning.search.configurations.map((entry) => entry.config[name])).size;
  const axes = names.slice(0, 2).sort((a, b) => distinct(b) - distinct(a));
  if (distinct(axes[0]) > 10) {
    axes.reverse();
  }
  const holder = div("");
  const [across, down] = axes.map((chosen) =>
    element("select", { onchange: draw }, names.map((name) => element("option", { value: name, selected: name === chosen }, name))));
  function draw() {
    holder.replaceChildren(heatMap(tuning, across.value, down.value));
  }
  draw();
  return card("", "Best time of each pair, over the best of all", [down, " up, ", across, " across"], holder);
}

function failuresCard(search) {
  const most = search.failures[0].configurations;
  const causes = search.failures.map((group) => {
    const bar = div("bar");
    bar.style.width = `${(100 * group.configurations) / most}%`;
    const reason = Object.assign(div("code soft", group.reason.split("\n")[0]), { title: `${configText(group.config)}\n${group.reason}` });
    return div("cause", element("b", {}, `${count(group.configurations)} ${group.status}`), bar, reason);
  });
  return card("", "Failures by reason", "Configurations, with one example of each reason.", div("scroll short", causes));
}

function configurationsCard(tuning) {
  const { configurations, tried } = tuning.search;
  const roleOf = (entry) => [
    sameConfig(entry.config, tuning.best?.config) && "winner",
    tuning.best?.ties.some((tie) => sameConfig(entry.config, tie)) && "tied",
    sameConfig(entry.config, tuning.default?.config) && "default",
  ].filter(Boolean).join(", ");
  const names = [...new Set(configurations.flatMap((entry) => Object.keys(entry.config)))];
  const fixed = names.filter((name) => configurations.length > 1 && configurations.every((entry) => entry.config[name] === configurations[0].config[name]));
  const ifAny = (field) => (configurations.some((entry) => entry[field]) ? (entry) => entry[field] : () => null);
  const table = sortableTable([
    { title: "Status", value: (entry) => roleOf(entry) || entry.status },
    { title: "Time", value: (entry) => entry.time_ms, text: timeText },
    { title: "Score", value: (entry) => (entry.score === entry.time_ms ? null : entry.score), text: (score) => rounded(score, 4) },
    ...names.filter((name) => !fixed.includes(name)).map((name) => ({ title: name, value: (entry) => entry.config[name] })),
    { title: "Registers", value: ifAny("registers") },
    { title: "Spilled B", value: ifAny("spill_bytes"), text: count },
    { title: "Shared B", value: ifAny("shared_bytes"), text: count },
    { title: "Occupancy", value: ifAny("occupancy"), text: (share) => `${Math.round(100 * share)}%` },
    { title: "Order", value: (entry) => entry.order },
    { title: "Visits", value: (entry) => entry.visits },
    { title: "Reason", value: (entry) => entry.reason, style: "long code" },
  ], configurations, {
    searchable: true,
    rowClass: (entry) => (entry.status !== "ok" ? "failed" : roleOf(entry).startsWith("winner") ? "chosen" : ""),
  });
  const which = configurations.length < tried ? `The best, and a sample: ${count(configurations.length)} of ${count(tried)}. ` : "";
  const same = fixed.length > 0 ? `All have ${fixed.map((name) => `${name}=${configurations[0].config[name]}`).join(" ")}. ` : "";
  return card("wide", "Configurations", `${which}${same}Click a heading to sort.`, table);
}

// Three to a row, or two where that leaves no gap.
function fillRows(cards) {
  const halves = [0, 4, 2][cards.length % 3];
  cards.forEach((made, index) => {
    made.classList.toggle("half", cards.length > 1 && index < halves);
    made.classList.toggle("wide", cards.length === 1);
  });
  return cards;
}

function adviceCard(profile) {
  const lines = kernelsAs(profile, "tuned").flatMap((kernel) => kernel.advice);
  return lines.length > 0 && card("wide", "What limits the winner", "", element("ul", { className: "advice" }, lines.map((line) => element("li", {}, line))));
}

function tuningCards({ tuning, profile }) {
  const { search, history } = tuning;
  const works = search?.configurations[0]?.status === "ok";
  const charts = [
    rooflineCard(profile),
    works && card("", "Convergence", "Each configuration's median time, in the order tried.", convergence(tuning)),
    works && search.importance.length > 1 && card("", "Which parameters matter", "Share of the variation in time, among those tried.", importanceBars(search.importance)),
    works && search.importance.length > 1 && heatCard(tuning),
    search?.failures.length > 0 && failuresCard(search),
    history.length > 1 && card("", "History", "The winner of each version and commit.", historyLines(history)),
  ];
  const rest = search ? configurationsCard(tuning) : card("wide", "Search", "Only the latest tunings are drawn in full. Choose this one with gputune report --job.");
  return [headline(tuning), ...fillRows(charts.filter(Boolean)), adviceCard(profile), rest];
}

function profileCards({ profile }) {
  const total = profile.kernels.reduce((sum, kernel) => sum + kernel.total_ms, 0);
  const table = sortableTable([
    { title: "Kernel", value: (kernel) => kernel.name, style: "long code" },
    { title: "Configuration", value: (kernel) => configText(kernel.config), style: "code" },
    { title: "Calls", value: (kernel) => kernel.calls, text: count },
    { title: "Time", value: (kernel) => kernel.time_ms, text: timeText },
    { title: "Total", value: (kernel) => kernel.total_ms, text: timeText },
    { title: "Share", value: (kernel) => (kernel.total_ms ? kernel.total_ms / total : null), text: (share) => `${(100 * share).toFixed(1)}%` },
    { title: "Verdict", value: (kernel) => verdictOf([kernel]) },
    { title: "Advice", value: (kernel) => kernel.advice.join(" "), style: "long" },
  ], profile.kernels);
  return [card("wide", "Kernels", `Profiled ${profile.date}.`, table), ...fillRows([rooflineCard(profile)].filter(Boolean))];
}

function planCards({ plan }) {
  const against = { split: "Even split", placement: "First device alone", streams: "One stream" }[plan.kind] ?? "Serial";
  return [
    div("card wide figures",
      plan.time_ms && figure("Planned", timeText(plan.time_ms), "", "tuned"),
      plan.baseline_ms && figure(against, timeText(plan.baseline_ms), "", "default"),
      plan.baseline_ms && plan.time_ms && figure("Speed-up", `${(plan.baseline_ms / plan.time_ms).toFixed(2)}×`, "")),
    plan.timeline.length > 0 && card("wide", "Timeline", `Measured ${plan.date}.`, timeline(plan.timeline)),
  ];
}

function drawPage() {
  const entries = listEntries();
  const detail = element("main", {});
  let chosen = entries[Number(location.hash.slice(1))] ?? entries[0];
  const overview = sortableTable([
    { title: "Name", value: (entry) => entry.name },
    { title: "Kind", value: (entry) => (entries.every((other) => other.tuning) ? null : entry.kind) },
    { title: "Size", value: (entry) => entry.size, style: "code" },
    { title: "Device", value: (entry) => entry.device },
    { title: "Best", value: (entry) => entry.tuning?.best?.time_ms ?? entry.plan?.time_ms, text: timeText },
    { title: "Default", value: (entry) => entry.tuning?.default?.time_ms ?? entry.plan?.baseline_ms, text: timeText },
    { title: "Speed-up", value: (entry) => entry.tuning?.speedup, text: (ratio) => `${ratio.toFixed(2)}×` },
    { title: "Limited by", value: (entry) => verdictOf(kernelsAs(entry.profile, "tuned")) },
    { title: "Trials", value: (entry) => entry.tuning?.trials.total, text: count },
    { title: "Winner", value: (entry) => entry.tuning?.best && configText(entry.tuning.best.config), style: "code clipped" },
  ], entries, { short: true, rowClass: (entry) => (entry === chosen ? "chosen" : ""), onClick: (entry) => (location.hash = entries.indexOf(entry)) });

  function drawChosen() {
    Object.values(Chart.instances).forEach((chart) => chart.destroy());
    const setup = (chosen.tuning ?? chosen.profile)?.setup;
    const facts = [chosen.size, chosen.device, setup?.compiler, setup?.driver && `driver ${setup.driver}`, setup?.timer && `timed by ${setup.timer}`];
    const cards = chosen.tuning ? tuningCards(chosen) : chosen.profile ? profileCards(chosen) : planCards(chosen);
    detail.replaceChildren(element("header", {}, element("h2", {}, chosen.name), soft(facts.filter(Boolean).join(" · "))), div("grid", cards));
  }
  window.onhashchange = () => {
    chosen = entries[Number(location.hash.slice(1))] ?? entries[0];
    overview.draw();
    drawChosen();
  };

  const hint = entries.length === 0 ? "The store holds no results yet." : entries.length > 1 ? "Choose a row to see it in full." : "";
  document.body.append(element("header", {}, element("h1", {}, "gputune report"), soft(hint)), entries.length > 1 ? div("card", overview) : "", detail);
  if (chosen) {
    drawChosen();
  }
}

drawPage();

// Appended to a report: uses the page as a reader would, and writes what it saw into the page as JSON.
(async () => {
  const seen = { errors: window.errors, entries: [] };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const settled = () => new Promise((resolve) => setTimeout(resolve, 50));
  const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  const firstTime = () => all("main table").at(-1).querySelector("tbody tr").children[1].textContent;

  await settled();
  const heading = all("main th").find((cell) => cell.textContent === "Time");
  seen.times = [firstTime()];
  for (let click = 0; click < 2; ++click) {
    heading.click();
    seen.times.push(firstTime());
  }
  const filter = document.querySelector("main input");
  filter.value = "TILE=8 unroll=2";
  filter.dispatchEvent(new Event("input"));
  seen.filtered = all("main tbody tr").length;
  seen.heat = { cells: all(".heat > [title]").length, winner: document.querySelector(".heat .winner").textContent };

  for (let index = 0; index < all("tr.link").length; ++index) {
    all("tr.link")[index].click();
    await settled();
    const drawn = all("canvas").filter(inked);
    const series = (canvas) => Object.fromEntries(Chart.getChart(canvas).data.datasets.map((set) => [set.label ?? "", set.data]));
    seen.entries.push({
      title: document.querySelector("h2").textContent,
      text: document.querySelector("main").textContent,
      charts: Object.fromEntries(drawn.map((canvas) => [canvas.id, series(canvas)])),
      foreign: all("img, iframe, main b:not(.cause > b)").length,
    });
  }
  seen.title = document.title;
  seen.fetched = performance.getEntriesByType("resource").length;
  const escaped = JSON.stringify(seen).replace(/[<>&\u00a0]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
  document.body.replaceChildren(`SEEN${escaped}`);
})().catch((error) => document.body.replaceChildren(`FAILED ${error.stack} ${window.errors}`));

"use strict";
// Scatter charts, drawn by Chart.js from the figures in a table on the same page.

function colour(name) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// The points that no other beats on both axes.
function frontier(points) {
  let best = -Infinity;
  return points.toSorted((a, b) => a.x - b.x || b.y - a.y).filter(({ y }) => y > best && (best = y) > -Infinity);
}

// Names go beside their points, best first, and are left to the tooltip where they would collide.
const names = {
  id: "names",
  afterDatasetsDraw(chart) {
    const { ctx, chartArea } = chart;
    const taken = [];
    ctx.font = `12px ${Chart.defaults.font.family}`;
    ctx.fillStyle = colour("ink");
    chart.getDatasetMeta(0).data.forEach(({ x, y }, place) => {
      const { name } = chart.data.datasets[0].data[place];
      const { width } = ctx.measureText(name);
      const left = x + 8 + width > chartArea.right ? x - 8 - width : x + 8;
      const isFree = (top) =>
        taken.every((box) => Math.abs(box.top - top) > 13 || box.left > left + width || box.right < left);
      const top = [y - 5, y + 14].find(isFree);
      if (top === undefined) return;
      taken.push({ left, right: left + width, top });
      ctx.fillText(name, left, top);
    });
  },
};

function plot(canvas) {
  const points = [...document.querySelectorAll(`#${canvas.dataset.scatter} tbody tr`)]
    .map(({ cells, dataset }) => ({
      ...dataset,
      link: cells[0].querySelector("a").href,
      x: parseFloat(cells[canvas.dataset.column].dataset.value),
      y: parseFloat(cells[1].dataset.value),
    }))
    .filter(({ x }) => !isNaN(x))
    .sort((a, b) => b.y - a.y);
  const xs = points.map(({ x }) => x).filter((x) => x > 0);
  const isWide = Math.max(...xs) > 20 * Math.min(...xs);
  // A log scale has no zero, so what is free stands at its left edge, and is named as free.
  for (const point of points) {
    point.spent = point.x;
    if (isWide && !point.x) Object.assign(point, { x: Math.min(...xs) / 4, name: `${point.name} (free)` });
  }
  const groups = Object.values(Object.groupBy(points, ({ group }) => group));
  const lines = points[0].group ? groups.map((own) => own.toSorted((a, b) => a.x - b.x)) : [frontier(points)];
  const bars = points.filter(({ low }) => low).map((point) => [point.low, point.high].map((y) => ({ ...point, y: +y })));
  const [accent, line, muted] = ["accent", "line", "muted"].map(colour);
  const axis = (text) => ({
    title: { display: true, text, color: muted },
    grid: { color: line },
    ticks: { color: muted, maxTicksLimit: 7, maxRotation: 0, format: { maximumSignificantDigits: 3 } },
    grace: "8%",
  });
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: "scatter",
    plugins: [names],
    data: {
      datasets: [
        { data: points, backgroundColor: accent, pointRadius: 5, pointHoverRadius: 7 },
        ...lines.map((data) => ({ data, borderColor: accent, borderWidth: 1.5, showLine: true, pointRadius: 0 })),
        ...bars.map((data) => ({ data, borderColor: muted, borderWidth: 1, showLine: true, pointRadius: 0 })),
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      scales: {
        x: isWide
          ? { ...axis(`${canvas.dataset.unit} (log scale)`), type: "logarithmic" }
          : { ...axis(canvas.dataset.unit), beginAtZero: true },
        y: axis("Writing Score"),
      },
      onClick: (event, [hit], chart) => hit && location.assign(chart.data.datasets[hit.datasetIndex].data[hit.index].link),
      plugins: {
        legend: { display: false },
        tooltip: {
          filter: ({ datasetIndex }) => datasetIndex === 0,
          callbacks: { label: ({ raw }) => `${raw.name}: ${raw.y.toFixed(1)} for ${raw.spent.toPrecision(2)}` },
        },
      },
    },
  });
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
const plotAll = () => document.querySelectorAll("[data-scatter]").forEach(plot);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", plotAll);
plotAll();

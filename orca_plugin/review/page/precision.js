// Precision above each threshold, from a sample that is stratified by score.

const Z = 1.959964;

/** Wilson's 95 % interval for a band of `total` calls. It closes as the sample nears the whole. */
function bandEstimate({ total, reviewed, accepted }) {
  const share = accepted / reviewed;
  if (reviewed >= total) return { share, low: share, high: share };
  const n = (reviewed * (total - 1)) / (total - reviewed);
  const middle = (share + (Z * Z) / (2 * n)) / (1 + (Z * Z) / n);
  const half = (Z * Math.sqrt((share * (1 - share)) / n + (Z / (2 * n)) ** 2)) / (1 + (Z * Z) / n);
  return { share, low: middle - half, high: middle + half };
}

/** The bands' weighted mean, with their errors added in quadrature. Null if one has no sample. */
function precision(bands) {
  if (bands.some((band) => !band.reviewed)) return null;
  const calls = sum(bands.map((band) => band.total));
  const parts = bands.map((band) => ({ weight: band.total / calls, ...bandEstimate(band) }));
  const share = sum(parts.map((part) => part.weight * part.share));
  const error = (end) => Math.hypot(...parts.map((part) => part.weight * (part[end] - part.share)));
  return { share, low: Math.max(0, share - error("low")), high: Math.min(1, share + error("high")) };
}

/** Calls outside the sample were not picked by chance, so they count only once all are reviewed. */
function tally({ floor, all, sample }) {
  const [size, reviewed, accepted] = all[1] === all[0] ? all : sample;
  return { floor, total: all[0], size, reviewed, accepted };
}

function showPrecision(tallies) {
  const bands = tallies.map(tally).reverse();
  const whole = (share) => Math.round(100 * share);
  const rows = bands.map((band, i) => {
    const above = bands.slice(0, i + 1);
    const estimate = precision(above);
    const cells = [
      `≥ ${band.floor.toFixed(2)}`,
      number(sum(above.map((band) => band.total))),
      `${band.reviewed} of ${band.size} reviewed`,
      estimate ? `${whole(estimate.share)} % (${whole(estimate.low)}–${whole(estimate.high)})` : "–",
    ];
    const scale = element("td.scale", {}, element("div", {}, estimate && intervalMarks(estimate)));
    return element("tr", {}, cells.map((text) => element("td", {}, text)), scale);
  });
  find("#precision tbody").replaceChildren(...rows);
}

function intervalMarks({ share, low, high }) {
  return [
    element("i", { style: `left:${percent(low)};right:${percent(1 - high)}` }),
    element("b", { style: `left:${percent(share)}` }),
  ];
}

// The Line view.

import { isFresh } from "./banner.js";
import { message, numbers, openCard, picture, pictureOf, place, verdict } from "./card.js";
import { showProblem } from "./dialogs.js";
import { $, count, fill, h, refill, svg, timeOf } from "./dom.js";
import { progressOf } from "./job.js";

const TREND = 100;
const SMOOTHED = 7; // the median of so many cards shows drift, and not single bad ones
const SAVING_TRIES = 8;
// For each measure: its label, where its dashed line is, and the range that is always drawn.
const MEASURES = {
  quality: ["Print", 0.5, 0.4, 1],
  focus: ["Focus", 1, 0.6, 1.4],
  contrast: ["Contrast", 1, 0.6, 1.4],
  glare: ["Glare", 0, -0.15, 0.15],
  offset_mm: ["Place", 0, -0.1, 1],
};

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const figure = (value, unit) => h(".figure", value, h("small", unit));

function cardPanel(title, card, none, shown) {
  if (!card) return [h("h2", title), h("p.empty", none)];
  const about = h(".about", h("h2", title), h("p.quiet", `${place(card)} · ${timeOf(card.time)}`));
  return [h("header", verdict(card), h("p.quiet.message", message(card)), about), numbers(card, shown())];
}

/** Decode the latest card's picture before it is shown, or it would blink at every card. */
export async function prepare(line) {
  line.image =
    line.picture && h("img", { alt: "", decoding: "sync", src: `data:image/jpeg;base64,${line.picture}` });
  await line.image?.decode().catch(() => (line.image = null));
}

function sparkline(values, [, usual, least, most]) {
  const [low, high] = [Math.min(least, ...values), Math.max(most, ...values)];
  const y = (value) => (high - value) / (high - low);
  const points = values.map((value, index) => `${TREND - values.length + index},${y(value)}`).join(" ");
  const box = { viewBox: `0 -0.05 ${TREND - 1} 1.1`, preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", box, svg("path", { d: `M0 ${y(usual)}H${TREND}` }), svg("polyline", { points }));
}

function measure(trend, name) {
  const each = trend.map((card) => card[name]).filter((value) => value !== null);
  const values = each.map((_, index) => median(each.slice(Math.max(0, index + 1 - SMOOTHED), index + 1)));
  const inMm = name === "offset_mm"; // only a model with a design measures it
  if (inMm && !values.length) return null;
  const last = values.at(-1);
  const shown = inMm ? `${last.toFixed(1)}\u202fmm` : values.length ? `${Math.round(100 * last)}%` : "–";
  return h(".measure", h("span.quiet", MEASURES[name][0]), sparkline(values, MEASURES[name]), h("b", shown));
}

function showFigures({ status: { job }, recent, latency_ms: latency, ...line }) {
  const { cards, passed } = job ?? recent;
  // Rounded down, so that 100% means no reject at all.
  const share = cards ? (Math.floor((1000 * passed) / cards) / 10).toFixed(1) : "–";
  const tally = h(
    ".tally",
    h("span", h("b", count(passed)), " passed"),
    h("span", h("b", count(cards - passed)), " rejected"),
  );
  fill($("yield"), h("h2", job ? "Yield of this job" : "Recent yield"), h(".row", figure(share, "%"), tally));

  const hourly = `${count(Math.round(line.cards_per_s * 36) * 100)} an hour`;
  fill($("rate"), h("h2", "Rate"), figure(line.cards_per_s.toFixed(1), "cards/s"), h("p.quiet", hourly));
  const worst = latency
    ? `${count(Math.ceil(latency.worst))} ms at worst`
    : recent.cards
      ? "Files are not timed"
      : "No cards yet";
  fill(
    $("latency"),
    h("h2", "Latency"),
    figure(latency?.median.toFixed(1) ?? "–", "ms"),
    h("p.quiet", worst),
  );

  const name = job && h("span.quiet", job.name);
  fill(
    $("job-progress"),
    h("header", h("h2", "Job"), name),
    job ? progressOf(job) : h("p.quiet", "No job is open."),
  );
  fill(
    $("image"),
    h("h2", "Drift"),
    Object.keys(MEASURES).map((each) => measure(line.trend, each)),
  );
}

export function update(line) {
  const { status, card, reject, trend } = line;
  if (!status) return refill($("latest"), null, () => []);
  const voided = status.voided_seqs.includes(card?.seq);
  const current = status.ready && isFresh(line);
  $("latest").classList.toggle("old", !current);
  refill($("latest"), [card?.time, voided, current, Boolean(line.image)], () =>
    cardPanel(
      current || !card ? "Latest card" : "Last card, not current",
      card && { ...card, voided },
      "No card has been inspected yet.",
      () => h(".picture", line.image ?? "No picture"),
    ),
  );
  refill($("last-reject"), reject?.time ?? null, () =>
    cardPanel("Last reject", reject, "No card has been rejected.", () =>
      picture(pictureOf(reject), SAVING_TRIES),
    ),
  );
  // A touch opens the card, which also shows a long message whole.
  const opener = (shown) => shown && (() => openCard(shown.seq).catch(showProblem));
  [$("latest").onclick, $("last-reject").onclick] = [opener(card), opener(reject)];
  refill($("ribbon"), card?.time ?? null, () => trend.map((each) => h(`i.${each.verdict}`)));
  showFigures(line);
}

// The Rejects view: a gallery that holds still while it is read, and the search by number.

import { get } from "./api.js";
import { number, openCard, picture, pictureOf, place, REASONS, verdict } from "./card.js";
import { action, bare, button, keypad, numberField, openDialog } from "./dialogs.js";
import { $, dateOf, fill, h, several } from "./dom.js";

let searched = "";
let oldest;
let voids; // as the status gave them when the gallery was filled
let rejects; // in the journal now, and
let rejectsShown; // when the gallery was filled

function tile(card) {
  const parts = [
    verdict(card),
    picture(pictureOf(card), 0, card.verdict === "pass" ? "Not every pass’s picture is kept" : undefined),
    card.read ? number(card.read, card.positions) : h(".quiet", number(card.expected)),
    h(".row.quiet", place(card), h("span.push", dateOf(card.time))),
  ];
  return button(parts, () => openCard(card.seq), ".tile");
}

async function load(query) {
  const { cards, more } = await get("cards", { reason: $("reason").value, ...query });
  searched = query.number ?? "";
  oldest = cards.at(-1)?.seq;
  $("older").hidden = !more || Boolean(searched);
  $("reason").hidden = Boolean(searched);
  const found = `${more ? "The newest " : ""}${several(cards.length, "card")} ending in ${searched}`;
  fill($("searched"), searched && found);
  if (query.before) return $("cards").append(...cards.map(tile));
  rejectsShown = rejects;
  const none = searched ? "No card was expected or read with that number." : "No rejects.";
  fill($("cards"), cards.length ? cards.map(tile) : h("p.empty", none)).parentNode.scrollTop = 0;
}

export async function enter() {
  await load({});
  rejectsShown = undefined; // the count that this view last heard may be old
}

export async function update({ status }) {
  if (status) rejects = status.counters.failed;
  if (status && voids !== String(status.voided_seqs)) {
    if (searched) await load({ number: searched });
    voids = String(status.voided_seqs);
  }
  rejectsShown ??= rejects;
  const newer = rejects - rejectsShown;
  const label = searched ? "Back to the rejects" : newer > 0 && `Show ${several(newer, "new reject")}`;
  fill($("newer"), label).hidden = !label;
}

const options = Object.entries({ "": "All reasons", ...REASONS });
fill(
  $("reason"),
  options.map(([value, label]) => h("option", { value }, label)),
);
$("reason").onchange = $("newer").onclick = action(enter);
$("older").onclick = action(() => load({ before: oldest }));
$("search").onclick = () => {
  const input = numberField("Number");
  const help = h("p.quiet", "Type the whole number, or at least its last four characters.");
  openDialog(
    "Find a number",
    [help, input, keypad(input)],
    [["Find", () => load({ number: bare(input.value) })]],
  );
};

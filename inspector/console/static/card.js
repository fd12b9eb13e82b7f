// How one card is shown: its verdict, picture and numbers.

import { change, get, post } from "./api.js";
import { openDialog, toast } from "./dialogs.js";
import { count, dateOf, h, icon, sentence } from "./dom.js";

export const REASONS = {
  mismatch: "Wrong number",
  unreadable: "Unreadable",
  print_defect: "Print defect",
  misplaced: "Misplaced",
  wrong_design: "Wrong design",
  not_found: "No number found",
  duplicate: "Duplicate",
  no_expected: "No number expected",
  bad_frame: "Bad frame",
  late: "Late",
  stopped: "Line stopped",
  fault: "Station fault",
};

/** The station's text, with a reason's code in the words of this page. */
export const inWords = (text) =>
  text.replace(
    /(?<=last as |→ )[a-z_]+|\b[a-z_]+(?=( in \S+)? →)/g,
    (code) => REASONS[code]?.toLowerCase() ?? code,
  );

const WITHHELD = "Secret, so never shown";
const GROUP = 4;
const SAVING_MS = 600; // a reject's frame is saved just after its verdict is published

/** A secret key comes as an alias, whose letters mean nothing to a person. */
const withoutAlias = (text) => text.replace(/^[A-P]{18}XXXX(?=\w{4}$)|^X{8}[A-P]{18}$/, "********");

/** In groups of four, with the characters at `positions` (from 1) marked. */
export function number(text, positions = []) {
  if (!text) return h(".number.quiet", "–");
  const characters = [...withoutAlias(text)].map((each, index) =>
    h(positions.includes(index + 1) ? "mark" : "i", each),
  );
  const groups = [];
  while (characters.length) groups.push(h("span", characters.splice(0, GROUP)));
  return h(".number", groups);
}

/** Rows of `{label: number}`, one under the other. */
export const numberRows = (rows) =>
  h(
    ".numbers",
    h(
      "dl",
      Object.entries(rows).map(([label, shown]) => [h("dt", label), h("dd", shown)]),
    ),
  );

/** The field at fault, or else the card itself, whose numbers are the key's. */
const shownField = (card) => card.fields?.[card.field] ?? card;

export function numbers(card, printed) {
  const { expected, read, positions, secret } = shownField(card);
  if (secret && !expected) return numberRows({ Printed: printed, Value: h("p.quiet", WITHHELD) });
  return numberRows({ Printed: printed, Expected: number(expected), Read: number(read, positions) });
}

/** What was read of every field, for a model of several. */
function allFields({ fields }) {
  const row = ([name, { read, positions, reason, secret }]) => [
    name,
    h(
      ".row",
      secret && !read ? h("span.quiet", WITHHELD) : number(read, positions),
      reason !== "ok" && h("b.warn", REASONS[reason]),
    ),
  ];
  return fields && h(".fields", numberRows(Object.fromEntries(Object.entries(fields).map(row))));
}

export function verdict(card) {
  if (card.voided) return h(".verdict.void", h("b", icon("warning"), "VOID"), "Passed, and taken back");
  const cause = card.fields && card.field ? `${REASONS[card.reason]}: ${card.field}` : REASONS[card.reason];
  return h(`.verdict.${card.verdict}`, h("b", icon(card.verdict), card.verdict.toUpperCase()), cause);
}

/** Without the field's name, which the verdict gives. */
export const message = (card) => sentence(card.message.replace(`${card.field}: `, ""));

export const place = (card) =>
  `Card ${count(card.seq)}${card.record ? ` · record ${count(card.record)}` : ""}`;

/** With its time, since a new journal counts its cards from 1 again. */
export const pictureOf = ({ seq, time }) => `/api/cards/${seq}/picture?time=${Date.parse(time)}`;

export function picture(src, retries = 0, absent = "No picture was kept") {
  const onerror = () => (retries-- > 0 ? setTimeout(() => (image.src = src), SAVING_MS) : image.remove());
  const image = src && h("img", { loading: "lazy", alt: "", onerror, src });
  return h(".picture", absent, image);
}

/** A whole frame, which a touch enlarges round that point. */
export function frame(src) {
  const shown = picture(src);
  shown.classList.add("frame");
  shown.onclick = ({ clientX, clientY }) => {
    const { left, top } = shown.getBoundingClientRect();
    shown.style.setProperty("--at", `${clientX - left}px ${clientY - top}px`);
    shown.classList.toggle("zoomed");
  };
  return shown;
}

/** `which` has `seq` or `number`. */
export async function voidPass(which) {
  const { seq } = await change("void", which);
  toast(`Card ${count(seq)} is void, and its number can be made again.`);
}

function confirmVoid(card) {
  const body = [
    h(".numbers", number(card.read)),
    h("p.quiet", "Only for a card that was ejected or destroyed: a second card with its number will pass."),
  ];
  openDialog(`Void card ${count(card.seq)}?`, body, [["Void", () => voidPass({ seq: card.seq }), ".danger"]]);
}

export async function openCard(seq) {
  const card = await get(`cards/${seq}`);
  const facts = [dateOf(card.time), card.job && `job ${card.job}`, card.frame && `frame ${card.frame}`];
  const passed = card.verdict === "pass";

  async function teach() {
    const { added, product } = await post("scans/reject", { seq });
    toast(added ? `Added to the scans of ${product}.` : "This card is already among the scans.");
  }

  const body = [
    h(".row", verdict(card), h("span.quiet.push", facts.filter(Boolean).join(" · "))),
    card.message && h("p", message(card)),
    !card.no_picture && frame(`${pictureOf(card)}&whole=true`),
    numbers(card, card.no_picture ? h("p.quiet", card.no_picture) : picture(pictureOf(card))),
    allFields(card),
  ];
  const choices = [
    !passed && card.expected && !card.no_picture && ["This card is good: add it to the scans", teach, ""],
    passed && !card.voided && ["Void this pass", () => confirmVoid(card), ".danger"],
  ];
  openDialog(place(card), body, choices, { wide: true, dismiss: "Close" });
}

// The next job: checking a list, and the ways to start it.

import { get, post, premiseOf, upload } from "./api.js";
import { number, numberRows } from "./card.js";
import { listedJobs } from "./closed-jobs.js";
import { button, field, keypad, openDialog, pickFile, toast, wholeNumber } from "./dialogs.js";
import { $, count, fill, h, notice, sentence, several } from "./dom.js";

const CHECKS = {
  none: "No check digit",
  luhn: "Add a Luhn digit (ICCID)",
  mod97: "Add two mod-97 digits (EID)",
};

const SECRET_KEY = "(key)"; // the field that holds a list's keys, if the list itself has their aliases

let waiting;
let open; // the open job, as the view shows it

export const noteOpenJob = (job) => (open = job);

/** From the station's reply, since a list that it knows is resumed and not started. */
function outcome({ id, name, listing, position, order_position: reprinting }, before) {
  const left = listing.count - position + 1;
  if (left <= 0) return `${name} is open, but has no record left. Move the position, or run a reprint list.`;
  if (id === before?.id && listing.hash === before.listing?.hash && position === before.position)
    return `${name} was open already, and stays at record ${count(position)}.`;
  if (reprinting) return `The reprint list continues ${name}.`;
  return position > 1 ? `${name} goes on at record ${count(position)}.` : `${name} is open, at record 1.`;
}

/** What becomes of the open job under a reprint list. */
function interruption() {
  const left = open?.listing ? open.listing.count - open.position + 1 : 0;
  if (left <= 0) return null;
  const text = open.order_position
    ? `The reprint list in use is dropped, with ${several(left, "record")} left.`
    : `${open.name} waits at record ${count(open.position)}, with ${several(left, "record")} left, and then goes on.`;
  return notice("warn", text);
}

function confirmReprint(start, listing) {
  const body = [
    interruption(),
    h("p", `The next ${several(listing.count, "card")} must be those of this list.`),
  ];
  openDialog("Run as a reprint list?", body, [["Run the reprint list", start({ reprint: true })]]);
}

function chooseJob(start, overlaps) {
  const passedIn = overlaps.filter((each) => each.job_id).map(({ job_id: id, job: name }) => ({ id, name }));
  const known = new Map([...passedIn, open, ...listedJobs].filter(Boolean).map(({ id, name }) => [id, name]));
  const option = ([id, name]) =>
    h("option", { value: id }, `${id}: ${name}${id === open?.id ? " (open)" : ""}`);
  const jobs = h("select", { ariaLabel: "Job" }, [...known].map(option));
  const help = h(
    "p.quiet",
    "The job keeps its passes. An amended list replaces its order. A reprint list runs once, " +
      "and the line then returns to where it stood. For an older job, first find it under Closed jobs.",
  );
  const load = (how) => {
    const work = start({ [how]: true });
    return () => work({ job: Number(jobs.value) });
  };
  const choices = [
    ["Reprint", load("reprint"), ""],
    ["Amend the order", load("amend")],
  ];
  openDialog("Continue a job", [help, open?.order_position && interruption(), jobs], choices);
}

function confirmReuse(start, passed) {
  const body = [
    notice("warn", passed),
    h("p", "A second card with each of these numbers will pass. Do this only if the order asks for it."),
    h("p.quiet", "The journal records who allowed it."),
  ];
  openDialog("Reuse the numbers?", body, [["Reuse the numbers", start({ reuse: true }), ".danger"]]);
}

/** What a list has besides its keys. */
function also({ fields, files }) {
  const names = [
    ...Object.keys(fields).filter((name) => name !== SECRET_KEY),
    ...(files ? ["its image"] : []),
  ];
  return names.length ? `, each with ${new Intl.ListFormat("en-GB").format(names)}` : "";
}

/** Have the station check a list, and offer the ways to start it. */
async function check(title, list) {
  const order = { ...list, product: Number($("job-product").value) };
  const { listing, overlaps, notes } = await post("jobs", { ...order, check_only: true, reuse: true });
  if (order.product !== Number($("job-product").value)) return;
  /** The work of starting it, on the job that is open now, as a dialog that opens now shows it. */
  function start(how) {
    const before = open;
    return async (more) => {
      const { job } = await post("jobs", { ...order, ...how, ...more, premise: premiseOf(before) });
      fill($("checked"));
      toast(outcome(job, before));
    };
  }
  const where = (each) => `${count(each.count)} ${each.job_id ? `in ${each.job}` : "with no job open"}`;
  const passed = overlaps.length > 0 && `Already passed: ${overlaps.map(where).join(", ")}.`;
  fill(
    $("checked"),
    notice(
      "good",
      `${title}: ${several(listing.count, "number")} of ${listing.fields[SECRET_KEY] ?? listing.length} characters, with no repeat${also(listing)}.`,
    ),
    passed && notice("warn", passed),
    h(
      ".row",
      button("Start the job", () => start({})(), passed ? "" : ".primary"),
      button("Run as a reprint list", () => confirmReprint(start, listing)),
      button("Continue a job", () => chooseJob(start, overlaps)),
      passed && button("Reuse the numbers", () => confirmReuse(start, passed)),
    ),
    notes.map((note) => h("p", sentence(note))),
    numberRows({ First: number(listing.first), Last: number(listing.last) }),
  );
}

async function checkFile(file) {
  fill($("checked"), h("p.quiet", `Checking ${file.name}…`));
  try {
    await check(file.name, { batch: await upload([file]), file: file.name });
  } catch (error) {
    fill($("checked"), notice("bad", error.message));
  }
}

function askCounter() {
  const [start, amount] = [field("First number, without check digits"), field("Count")];
  const suffix = field("Fixed ending, if any");
  const options = Object.entries(CHECKS).map(([value, label]) => h("option", { value }, label));
  const digits = h("select", { ariaLabel: "Check digits" }, options);
  const counter = () => ({
    start: start.value,
    count: wholeNumber(amount),
    check: digits.value,
    suffix: suffix.value,
  });
  const body = [start, h(".pair", amount, suffix), digits, keypad(start, amount, suffix)];
  openDialog("Consecutive numbers", body, [["Check", () => check("Counter", { counter: counter() })]]);
}

/** The file that a product was taught from is checked at once, when the Job view is next opened. */
export const checkOnEntering = (file) => (waiting = file);

/** A product with no model is offered only if it is in use. */
export async function offerProducts(chosen) {
  const { products, in_use: inUse } = await get("products");
  const before = $("job-product").value;
  const option = ({ id, name }) => h("option", { value: id, selected: id === (chosen || inUse) }, name);
  fill($("job-product"), products.filter(({ id, model }) => model || id === inUse).map(option));
  if ($("job-product").value !== before) fill($("checked"));
  if (waiting) checkFile(waiting);
  waiting = null;
}

$("job-product").onchange = () => fill($("checked")); // it was checked against another model
$("choose-job").onclick = () => pickFile(checkFile);
$("counter-job").onclick = askCounter;

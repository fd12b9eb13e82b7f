// Questions and answers, sized for a finger. A dialog stays open until its action has succeeded.

import { $, fill, h, icon, notice, sentence } from "./dom.js";

const TOAST_MS = 30_000;
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";
let toastTimer;

const hideToast = () => $("toast").hidePopover();
addEventListener("pointerdown", hideToast);

/** News of a success, which stays until the next touch or for half a minute. */
export function toast(text, tone = "good") {
  const element = Object.assign($("toast"), { textContent: sentence(text), className: tone });
  element.hidePopover(); // shown anew, it lies above any open dialog
  element.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, TOAST_MS);
}

/** A failure stays until it has been read. */
export const showProblem = (error) =>
  openDialog("That did not work", notice("bad", error.message), [], { dismiss: "Close" });

/** A handler that cannot be pressed twice, and shows what went wrong. */
export const action = (work) => async (event) => {
  const control = event.currentTarget;
  control.disabled = true;
  try {
    await work();
  } catch (error) {
    showProblem(error);
  } finally {
    control.disabled = false;
  }
};

/** Have the browser ask for one file. */
export function pickFile(work) {
  const input = h("input", { type: "file" });
  input.onchange = action(() => work(input.files[0]));
  input.click();
}

export const button = (label, work, style = "") => h(`button${style}`, { onclick: action(work) }, label);

/** `choices` are `[label, work, style]`; Enter takes the last. */
export function openDialog(title, body, choices = [], { wide = false, dismiss = "Cancel", links } = {}) {
  const refusal = h("", { hidden: true, role: "alert" });
  const buttons = choices
    .filter(Boolean)
    .map(([label, work, style = ".primary"]) => button(label, () => choose(work), style));
  const close = h("button", { onclick: () => dialog.close() }, dismiss);
  const content = h(".stack", h("h3", title), body, refusal, h("footer", links, close, buttons));
  const dialog = h(
    wide ? "dialog.wide" : "dialog",
    { onclose: () => dialog.remove(), ariaLabel: title },
    content,
  );

  async function choose(work) {
    try {
      await work();
      dialog.close();
    } catch (error) {
      fill(refusal, notice("bad", error.message)).hidden = false;
    }
  }

  dialog.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.tagName === "INPUT") buttons.at(-1)?.click();
  };
  hideToast();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function showReport(title, path, query = {}) {
  const address = (more) => `/api/${path}?${new URLSearchParams({ ...query, ...more })}`;
  const links = h("a.button", { href: address({ save: true }), download: "" }, icon("download"), "Download");
  openDialog(title, h("iframe", { src: address(), title, sandbox: "" }), [], {
    wide: true,
    dismiss: "Close",
    links,
  });
}

export const field = (label, value = "") =>
  h("input", {
    ariaLabel: label,
    placeholder: label,
    value,
    autocomplete: "off",
    inputMode: "none",
    autofocus: true,
  });

/** A field whose keypad opens with its letters. */
export const wordField = (label) => Object.assign(field(label), { className: "words" });

export const bare = (text) => text.replace(/[\s-]/g, "");

/** A field that keeps a number in groups of four while it is typed at its end. */
export function numberField(label, value = "") {
  const grouped = (text) => bare(text).replace(/.{4}(?=.)/g, "$& ");
  const input = field(label, grouped(value));
  input.setSelectionRange(input.value.length, input.value.length);
  input.addEventListener("input", () => {
    if (input.selectionStart === input.value.length) input.value = grouped(input.value);
  });
  return input;
}

/** Keys for the field last touched, since a panel beside a line seldom has a keyboard. */
export function keypad(...fields) {
  let [target] = fields;
  for (const each of fields) each.onfocus = () => (target = each);

  function key(label, press, ariaLabel = null) {
    // Pressing must not take the caret out of the field.
    return h(
      "button",
      { onclick: press, onpointerdown: (event) => event.preventDefault(), tabIndex: -1, ariaLabel },
      label,
    );
  }
  function type(text, back = 0) {
    const { selectionStart: start, selectionEnd: end } = target;
    target.setRangeText(text, start === end ? Math.max(0, start - back) : start, end, "end");
    target.dispatchEvent(new Event("input"));
  }

  const keys = (characters) => [...characters].map((character) => key(character, () => type(character)));
  const letters = h(".keypad", { hidden: true });
  let touches = 0;
  function nextLetters() {
    const shown = [LETTERS, LETTERS.toLowerCase(), ""][touches++ % 3];
    const space = key("␣", () => type(" "), "Space");
    fill(letters, keys(shown), space).hidden = !shown;
  }
  if (target.matches(".words")) nextLetters();
  const toggle = key("Az", nextLetters, "Letters");
  return [
    h(
      ".keypad",
      keys("1234567890"),
      key(icon("erase"), () => type("", 1), "Erase"),
      toggle,
    ),
    letters,
  ];
}

export function wholeNumber(input) {
  const digits = input.value.replace(/[\s,]/g, "");
  if (!/^\d+$/.test(digits)) throw new Error(`${input.ariaLabel} must be a whole number.`);
  return Number(digits);
}

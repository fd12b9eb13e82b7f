// A product's name, job columns and camera settings.

import { post } from "./api.js";
import { field, keypad, openDialog } from "./dialogs.js";
import { h } from "./dom.js";

const words = (input) => input.value.split(/[\s,]+/).filter(Boolean);

function quantity(input) {
  const text = input.value.trim();
  if (text && !/^\d+(\.\d+)?$/.test(text)) throw new Error(`${input.ariaLabel} must be a number, or empty.`);
  return text ? Number(text) : null;
}

function widthsIn(input) {
  if (!words(input).every((word) => /^\d+$/.test(word))) throw new Error("Give the widths as in 20 4 8.");
  return words(input).map(Number);
}

/** A column is a heading, or a place from 1. */
function columnsIn(inputs) {
  const given = inputs.map((input) => [input.ariaLabel, input.value.trim()]).filter(([, text]) => text);
  return Object.fromEntries(given.map(([name, text]) => [name, /^\d+$/.test(text) ? Number(text) : text]));
}

export function editProduct({ id, name, columns, exposure, fields }, changed) {
  const input = (label, value, placeholder) => Object.assign(field(label, value ?? ""), { placeholder });
  const labelled = (each) => h("label", h("span.quiet", each.ariaLabel), each);
  const title = input("Name", name, "");
  const time = input("Exposure in µs", exposure.exposure_us, "As set");
  const gain = input("Gain", exposure.gain, "As set");
  const widths = input("Fixed widths", columns?.widths.join(" "), "None");
  const names = new Set([...fields, ...Object.keys(columns?.fields ?? {})]);
  const places = [...names].map((each) => input(each, columns?.fields[each], "Any"));

  async function work() {
    const settings = {
      name: title.value,
      exposure: { exposure_us: quantity(time), gain: quantity(gain) },
      columns: { fields: columnsIn(places), widths: widthsIn(widths) },
    };
    await post(`products/${id}`, settings);
    await changed();
  }
  const body = [
    h(".pair", [title, time, gain].map(labelled)),
    h(
      "p.quiet",
      "Only if its job files are misread: the widths of all columns, and each field’s heading or place.",
    ),
    h(".pair", [widths, ...places].map(labelled)),
    keypad(title, time, gain, widths, ...places),
  ];
  openDialog(`Settings of ${name}`, body, [["Save", work]], { wide: true });
}

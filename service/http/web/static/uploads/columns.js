// A table's columns, each with some of its values, to tick.
import { $, element } from "../dom.js";

const boxesOf = (form) => [...form.querySelectorAll(".columns input")];

// `ticked` are the names that the user has ticked, if they have changed Tonle's own choice.
export function showColumns(form, columns, ticked) {
  const cards = columns.map(({ name, examples, chosen }) => {
    const box = element("input", { type: "checkbox", value: name, ariaLabel: name, defaultChecked: chosen });
    box.checked = ticked ? ticked.includes(name) : chosen;
    const values = examples.map((value) => element("span", { className: "quiet", dir: "auto", translate: false }, value));
    return element("label", {}, box, " ", element("strong", { className: "name" }, name), ...values);
  });
  $(".columns > div", form).replaceChildren(...cards);
  $(".columns", form).hidden = !cards.length;
}

// The ticked names, or undefined if they are Tonle's own choice, with which it also translates a workbook's titles.
export function tickedColumns(form) {
  const boxes = boxesOf(form);
  if (boxes.every((box) => box.checked === box.defaultChecked)) return undefined;
  return boxes.filter((box) => box.checked).map((box) => box.value);
}

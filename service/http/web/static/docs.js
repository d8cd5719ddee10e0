// The OpenAPI description as a page: the walk-throughs, then each route's fields, its replies and a curl command.
import { WALKTHROUGHS, exampleFor, hasModel, needsKey } from "./docs-examples.js";
import { $, element } from "./dom.js";

const BOUNDS = { minimum: "at least", exclusiveMinimum: "above", maximum: "at most", maxLength: "length up to" };
const description = await (await fetch("docs/openapi.json")).json();

const code = (text) => element("code", {}, text);

function resolve(schema = {}) {
  if (!schema.$ref) return schema;
  const name = schema.$ref.split("/").pop();
  return description.components.schemas[name];
}

// The schemas that a value may have: those of a union, or else just the one.
function choices(schema) {
  const resolved = resolve(schema);
  const union = resolved.oneOf ?? resolved.anyOf;
  return union ? union.flatMap(choices) : [resolved];
}

function typeOf(schema) {
  return choices(schema).map(nameOfType).join(" | ");
}

function nameOfType(choice) {
  if (choice.enum) return choice.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (choice.items) return `list of ${typeOf(choice.items)}`;
  if (choice.format === "binary") return "file";
  return choice.format ?? [choice.type ?? "any"].flat().join(" | ");
}

// An object's fields, with those of the objects inside it under their paths. `above` stops a schema that holds itself.
function fieldsOf(schema, prefix = "", above = []) {
  const fields = [];
  for (const choice of choices(schema)) {
    if (above.includes(choice)) continue;
    const inside = [...above, choice];
    if (choice.items) {
      fields.push(...fieldsOf(choice.items, prefix.replace(/\.?$/, "[]."), inside));
      continue;
    }
    for (const [name, field] of Object.entries(choice.properties ?? {})) {
      fields.push({ name: prefix + name, schema: field, required: choice.required?.includes(name) });
      fields.push(...fieldsOf(field, `${prefix}${name}.`, inside));
    }
  }
  return fields;
}

// A heading and its fields. Where the caller sends them, the required ones come first.
function section(title, fields, sent = true) {
  if (!fields.length) return [];
  const required = fields.filter((field) => field.required);
  const optional = fields.filter((field) => !field.required);
  const ordered = sent ? [...required, ...optional] : fields;
  const rows = ordered.flatMap((field) => fieldRow(field, sent));
  return [element("h3", {}, title), element("dl", {}, ...rows)];
}

function fieldRow({ name, schema, required, in: place }, sent) {
  const merged = Object.assign({}, ...choices(schema), schema);
  const hasDefault = (merged.default ?? "") !== "";
  const facts = [typeOf(schema)];
  if (place) facts.push(`in the ${place}`);
  if (sent && required) facts.push("required");
  else if (sent && hasDefault) facts.push(`default ${JSON.stringify(merged.default)}`);
  for (const [bound, words] of Object.entries(BOUNDS)) {
    if (bound in merged) facts.push(`${words} ${merged[bound]}`);
  }
  const summary = element("p", { className: "quiet" }, facts.filter(Boolean).join(" · "));
  return [element("dt", {}, code(name)), element("dd", {}, summary, merged.description ?? "")];
}

function replySection([status, { content = {} }]) {
  const [type, body] = Object.entries(content)[0] ?? ["no content"];
  const title = `Reply ${status} (${type})`;
  const fields = fieldsOf(body?.schema);
  return fields.length ? section(title, fields, false) : [element("h3", {}, title)];
}

function errorSection(errors) {
  if (!errors.length) return [];
  const listed = errors.map(([status, reply]) => `${status} ${reply.description}`);
  return [element("h3", {}, "Errors"), element("p", { className: "quiet" }, listed.join(" · "))];
}

function route(path, method, operation) {
  const bodies = operation.requestBody?.content ?? {};
  const replies = Object.entries(operation.responses);
  const purpose = element("span", { className: "quiet" }, operation.summary ?? "");
  const summary = element("summary", {}, element("b", {}, method.toUpperCase()), " ", code(path), " ", purpose);
  const content = [
    element("h3", {}, "Example"),
    element("pre", {}, exampleFor(method, path, operation)),
    ...section("Parameters", operation.parameters ?? []),
    ...Object.entries(bodies).flatMap(([type, body]) => section(`Body (${type})`, fieldsOf(body.schema))),
    ...replies.filter(([status]) => status < 400).flatMap(replySection),
    ...errorSection(replies.filter(([status]) => status >= 400)),
  ];
  return element("details", { className: "card" }, summary, element("div", {}, ...content));
}

function walkthrough([title, steps]) {
  const content = steps.flatMap(([words, ...commands]) => [element("p", {}, words), element("pre", {}, commands.join("\n"))]);
  return element("details", { className: "card" }, element("summary", {}, title), element("div", {}, ...content));
}

$("#key-note").hidden = !needsKey;
$("#model-note").hidden = hasModel;
$("#walkthroughs").append(...Object.entries(WALKTHROUGHS).map(walkthrough));
for (const [path, methods] of Object.entries(description.paths)) {
  $("#routes").append(...Object.entries(methods).map(([method, operation]) => route(path, method, operation)));
}

// The OpenAPI description as a page: each route's fields, its replies and a curl command.
import { $, element } from "./dom.js";

const SAMPLES = { text: "I love Cambodia.", target: "km", file: "@FILE" };
const BOUNDS = { minimum: "at least", exclusiveMinimum: "above", maximum: "at most", maxLength: "length up to" };
const description = await (await fetch("docs/openapi.json")).json();

const resolve = (schema = {}) => (schema.$ref ? description.components.schemas[schema.$ref.split("/").pop()] : schema);
const choices = (schema) => (resolve(schema).oneOf ?? resolve(schema).anyOf)?.flatMap(choices) ?? [resolve(schema)];
const code = (text) => element("code", {}, text);

function typeOf(schema) {
  const name = (each) => {
    if (each.enum) return each.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (each.items) return `list of ${typeOf(each.items)}`;
    return each.format === "binary" ? "file" : each.format ?? [each.type ?? "any"].flat().join(" | ");
  };
  return choices(schema).map(name).join(" | ");
}

// An object's fields, with those of the objects inside it under their paths.
function fieldsOf(schema, prefix = "", above = []) {
  return choices(schema).filter((each) => !above.includes(each)).flatMap((each) => {
    if (each.items) return fieldsOf(each.items, prefix.replace(/\.?$/, "[]."), [...above, each]);
    return Object.entries(each.properties ?? {}).flatMap(([name, field]) => [
      { name: prefix + name, schema: field, required: each.required?.includes(name) },
      ...fieldsOf(field, `${prefix}${name}.`, [...above, each]),
    ]);
  });
}

function section(title, fields, sent = true) {
  const ordered = sent ? fields.toSorted((a, b) => Boolean(b.required) - Boolean(a.required)) : fields;
  const rows = ordered.flatMap(({ name, schema, required, in: place }) => {
    const all = Object.assign({}, ...choices(schema), schema);
    const facts = [
      place && `in the ${place}`,
      sent && (required ? "required" : (all.default ?? "") !== "" && `default ${JSON.stringify(all.default)}`),
      ...Object.entries(BOUNDS).map(([bound, words]) => bound in all && `${words} ${all[bound]}`),
    ];
    const kind = element("p", { className: "quiet" }, [typeOf(schema), ...facts].filter(Boolean).join(" · "));
    return [element("dt", {}, code(name)), element("dd", {}, kind, all.description ?? "")];
  });
  return rows.length ? [element("h3", {}, title), element("dl", {}, ...rows)] : [];
}

function curl(method, path, operation, [type, body]) {
  const needed = fieldsOf(body?.schema).filter((field) => field.required || field.name === "file");
  const values = needed.filter((field) => !field.name.includes(".")).map(({ name }) => [name, SAMPLES[name] ?? name.toUpperCase()]);
  const url = new URL(`.${path.replace(/{(\w+)}/g, (_, name) => name.toUpperCase())}`, location.href);
  const lines = [`curl ${method === "get" ? "" : `-X ${method.toUpperCase()} `}${url}`];
  if (operation.security?.length) lines.push('-H "Authorization: Bearer $KEY"');
  if (type === "application/json") lines.push(`-H 'Content-Type: ${type}'`, `-d '${JSON.stringify(Object.fromEntries(values))}'`);
  else lines.push(...values.map(([name, value]) => `-F '${name}=${value}'`));
  return lines.join(" \\\n  ");
}

function route(path, method, operation) {
  const bodies = Object.entries(operation.requestBody?.content ?? {}), replies = Object.entries(operation.responses);
  const errors = replies.filter(([status]) => status >= 400).map(([status, reply]) => `${status} ${reply.description}`);
  const successes = replies.filter(([status]) => status < 400).flatMap(([status, { content = {} }]) => {
    const [type, body] = Object.entries(content)[0] ?? ["no content"], title = `Reply ${status} (${type})`;
    const fields = section(title, fieldsOf(body?.schema), false);
    return fields.length ? fields : [element("h3", {}, title)];
  });
  return element("details", { className: "card" },
    element("summary", {}, element("b", {}, method.toUpperCase()), " ", code(path), " ", element("span", { className: "quiet" }, operation.summary ?? "")),
    element("div", {},
      element("h3", {}, "Example"), element("pre", {}, curl(method, path, operation, bodies[0] ?? [])),
      ...section("Parameters", operation.parameters ?? []),
      ...section(`Body (${bodies.map(([type]) => type).join(" or ")})`, fieldsOf(bodies[0]?.[1].schema)),
      ...successes,
      ...(errors.length ? [element("h3", {}, "Errors"), element("p", { className: "quiet" }, errors.join(" · "))] : [])));
}

for (const [path, methods] of Object.entries(description.paths)) {
  $("#routes").append(...Object.entries(methods).map(([method, operation]) => route(path, method, operation)));
}

// The reference's commands, written for this server: its address, one of its pairs of languages, and its need of a key.
// Each example makes whatever it needs, so that it runs as pasted.

// Two sentences, and a term of the first. A source that is not here is sent the English ones.
const SAMPLES = {
  en: ["I love Cambodia.", "Thank you very much.", "Cambodia"],
  km: ["ខ្ញុំស្រឡាញ់កម្ពុជា។", "អរគុណច្រើន។", "កម្ពុជា"],
  de: ["Ich liebe Kambodscha.", "Vielen Dank.", "Kambodscha"],
  fr: ["Le Cambodge est beau.", "Merci beaucoup.", "Cambodge"],
  es: ["Me encanta Camboya.", "Muchas gracias.", "Camboya"],
};
const OWN_TRANSLATION = "My own translation.";
const FIRST_VALUE = `cut -d'"' -f4`; // of a JSON object. The id comes first in each reply

// Both of these answer without a key.
const read = async (path) => (await fetch(path)).json();
const [languages, settings] = await Promise.all([read("languages"), read("frontend/settings")]);

const sources = languages.filter((language) => language.targets.length);
const withSamples = Object.keys(SAMPLES).map((code) => sources.find((language) => language.code === code));
const chosen = withSamples.find(Boolean) ?? sources[0];
const source = chosen?.code ?? "en";
const target = chosen?.targets[0] ?? "km";
const [sentence, secondSentence, term] = SAMPLES[source] ?? SAMPLES.en;

export const needsKey = settings.keyRequired;
export const hasModel = Boolean(chosen);

const root = new URL(".", location.href).href.replace(/\/$/, "");
const json = (body) => ["-H 'Content-Type: application/json'", `-d '${JSON.stringify(body)}'`];

function curl(path, ...options) {
  const isOpen = !path.startsWith("/v1/");
  const key = needsKey && !isOpen ? ['-H "Authorization: Bearer $KEY"'] : [];
  return [`curl -sS "${root}${path}"`, ...key, ...options].join(" \\\n  ");
}

const keepId = (name, command) => `${name}=$(${command} | ${FIRST_VALUE})`;
const translate = (fields) => curl("/v1/translate", ...json({ text: sentence, source, target, ...fields }));

// Sends the content as a file, without writing one.
function upload(path, name, content, ...options) {
  const file = `-F 'file=@-;filename=${name}'`;
  return `echo '${content}' | ${curl(path, file, ...options)}`;
}

const pairFields = `-F source=${source} -F target=${target}`;
const addJob = (...options) => upload("/v1/jobs", "my report.txt", sentence, pairFields, ...options);
const addGlossary = curl("/v1/glossaries", ...json({ source, target, entries: { [term]: "Kampuchea" } }));
const addMemory = curl("/v1/memories", ...json({ source, target, entries: { [sentence]: OWN_TRANSLATION } }));
const correct = curl("/v1/jobs/$JOB/segments/1", "-X PATCH", ...json({ text: OWN_TRANSLATION }));
const wait = `while ${curl("/v1/jobs/$JOB")} | grep -qE '"status":"(queued|running)"'; do sleep 0.2; done`;
const newJob = keepId("JOB", addJob());
const newGlossary = keepId("GLOSSARY", addGlossary);
const newMemory = keepId("MEMORY", addMemory);

// Each has a title, and steps: what the step does, and its commands.
export const WALKTHROUGHS = {
  "Translate a list": [
    ["The translations come back in the order of the texts, each with its warnings.", translate({ text: [sentence, secondSentence] })],
  ],
  "Translate a file": [
    ["Upload it, and keep the job's id. For a file on disk, write -F file=@report.docx.", newJob],
    ["Wait until the job has ended, then read its status and warnings.", wait, curl("/v1/jobs/$JOB")],
    [`Download the result. This saves "my report.${target}.txt", unless that file exists.`, curl("/v1/jobs/$JOB/result", "-OJ")],
  ],
  "Use a glossary": [
    ["Store the terms, and keep the glossary's id. For a table, send -F file=@terms.csv instead of JSON.", newGlossary],
    ["Name it in a request.", curl("/v1/translate", ...withId("glossary", "GLOSSARY"))],
    ["A job takes it too.", addJob("-F glossary=$GLOSSARY")],
  ],
  "Reuse your own translations": [
    ["Store them as a memory. For TMX or XLIFF, send -F file=@memory.tmx instead of JSON.", newMemory],
    ["A sentence that is in the memory gets its translation from there.", curl("/v1/translate", ...withId("memory", "MEMORY"))],
  ],
  "Correct a sentence": [
    ["Translate a file.", newJob, wait],
    ["List its sentences, the most doubtful first.", curl("/v1/jobs/$JOB/segments?order=confidence")],
    ["Correct one by its id. The next download has the correction.", correct, curl("/v1/jobs/$JOB/result")],
  ],
};

// A request's JSON, with a field whose value is in a variable of the shell.
function withId(field, variable) {
  return json({ text: sentence, source, target, [field]: `'$${variable}'` });
}

// The routes that are sent a body.
const COMMANDS = {
  "post /v1/translate": translate(),
  "post /v1/detect": curl("/v1/detect", ...json({ text: sentence })),
  "post /v1/jobs": addJob(),
  "patch /v1/jobs/{id}/segments/{segment}": correct,
  "post /v1/jobs/{id}/xliff": `${curl("/v1/jobs/$JOB/xliff")} | ${curl("/v1/jobs/$JOB/xliff", "-F 'file=@-;filename=job.xlf'")}`,
  "post /v1/glossaries": addGlossary,
  "post /v1/memories": addMemory,
  "post /v1/memories/{id}/entries": curl("/v1/memories/$MEMORY/entries", ...json({ entries: { [secondSentence]: OWN_TRANSLATION } })),
};

// What a path needs before it exists, by the start of the path.
const PREPARATIONS = [
  [/^\/v1\/jobs\/{id}/, newJob],
  [/^\/v1\/jobs\/{id}\/(result|segments|xliff)/, wait],
  [/^\/v1\/glossaries\/{id}/, newGlossary],
  [/^\/v1\/memories\/{id}/, newMemory],
  [/{entry}/, `ENTRY=$(${curl("/v1/memories/$MEMORY/entries")} | cut -d'"' -f6)`],
];

function filledIn(path) {
  return path
    .replace("jobs/{id}", "jobs/$JOB")
    .replace("glossaries/{id}", "glossaries/$GLOSSARY")
    .replace("memories/{id}", "memories/$MEMORY")
    .replace("{entry}", "$ENTRY")
    .replace("{segment}", "1");
}

function usualCommand(method, path, operation) {
  const takesFile = operation.requestBody?.content["multipart/form-data"];
  if (takesFile) return upload(filledIn(path), "table.csv", `id,text\n1,${sentence}`, pairFields);
  return method === "get" ? curl(filledIn(path)) : curl(filledIn(path), `-X ${method.toUpperCase()}`);
}

export function exampleFor(method, path, operation) {
  const preparations = PREPARATIONS.filter(([pattern]) => pattern.test(path)).map(([, command]) => command);
  const command = COMMANDS[`${method} ${path}`] ?? usualCommand(method, path, operation);
  return [...preparations, command].join("\n");
}

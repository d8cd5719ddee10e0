// Counts, and the server's messages for someone who sees a page and no API.
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

// The server's messages that the page acts on. A test checks that these, and the rewordings, fit what it says.
export const SIGNS = {
  noGlossary: /^There is no glossary /,
  noMemory: /^There is no memory /,
  noUpload: /^There is no upload /,
  tooManyAlternatives: /^alternatives is \w+, and the limit is/,
  keyAtLimit: /^This key\b/,
  asksForColumns: /`source_column`/,
  asksForEncoding: /`encoding`/,
  // "Rates fell." (characters 0 to 11) was not translated: the model repeated itself.
  leftUntranslated: /^"(?<excerpt>.*)" \([^()]*\) was not translated: (?<cause>.*)$/s,
};

// What the server says to programs, and what that means here.
export const REWORDINGS = [
  [/There is no memory .*/, "The memory has been deleted, or belongs to another API key."],
  [/There is no job .*/, "This document is not on the server. It has been deleted, has expired, or belongs to another API key."],
  [/\bJob [0-9a-f]{32}/g, "This document"],
  [/\bjob [0-9a-f]{32}/g, "this document"],
  [/\bMemory [0-9a-f]{24}/g, "This memory"],
  [/\bmemory [0-9a-f]{24}/g, "this memory"],
  [/\bUnit (\d+)-[0-9a-f]{8}:/, "Sentence $1:"],
  ["Its segment has been", "It has been"],
  ["set overwrite", "tick “Replace newer corrections” and send the file again"],
  [/It is not one of this job's\. Send back .*/, "It is not one of this document's. Send back the file that “Download XLIFF” gave."],
  ["download its /xliff", "download its XLIFF"],
  [/ See \/docs for the \w+\./, ""],
  [/Give `source` and `target`, or a file .*/, "Choose both languages, or a file that says its languages."],
  [/Give (?=`source`)/, "Choose "],
  [/give (?=`source`)/, "choose "],
  [/`source` and `target`/, "the two languages"],
  [/with `source_column` and `target_column`/, "under “Columns and encoding”"],
  ["source_column and target_column", "headings"],
  ["state its encoding with the option `encoding` (--encoding)", "choose its encoding here"],
  ["Give `columns` to say", "Send it again, and tick"],
  [/([Cc]hoose) `columns` from/, "$1 from"],
  ["Name some with `columns`", "Remove some"],
  [/(?:give its letters in|give|choose) `columns`/, "send the file again and tick its columns"],
  ["that `columns` names", "that you ticked"],
  [/Give the (\S+) file as `previous`/, "Choose the $1 file as the previous translation"],
  ["`previous`", "A previous translation"],
  ["Leave `beside` out", "Untick “Keep the originals beside them”"],
  [/There is no glossary .*/, "The glossary has been deleted, or belongs to another API key."],
  [/\b([Gg])lossary [0-9a-f]{24}/g, (_, initial) => (initial === "G" ? "This glossary" : "this glossary")],
  [/(?:\.|:) GET \/v1\/\S+ lists them\./, "."],
  [" See /v1/languages.", ""],
  [/Send (?:less at a time|fewer), or send a file to \/v1\/jobs/, "Translate less at a time, or drop it under Documents as a file"],
  [/(?:send|upload) (?:it|a file|them) (?:as a file )?to \/v1\/jobs/i, "drop it under Documents as a file"],
  ["Send fewer, or several texts in each.", "Wait a moment."],
  [/\b(\d{7,}) bytes/g, (_, bytes) => `${Math.round(bytes / 2 ** 20).toLocaleString("en")} MB`],
  ["No loaded model translates", "This server cannot translate"],
  [/Start one with `tonle job-worker`.*/, "The server's operator has to start one."],
  [/There is nothing to add\. .*/, "There is nothing to add. Choose a file, or write a sentence and its translation."],
  ["`entries`", "The sentence"],
  [/`(\w+)`/g, "$1"],
];

// Whether a refusal is one that stating the file's encoding may mend.
export const asksForEncoding = (message) => SIGNS.asksForEncoding.test(message);

export const reworded = (message) => REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message);

// For a file that has been stored, beside which there is no list of encodings.
export const rewordedAfterwards = (message) => reworded(message).replace(", or choose its encoding here", ", and send it again");

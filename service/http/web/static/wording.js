// Counts, and the server's messages for someone who sees a page and no API.
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

// What the server says to programs, and what that means here.
const REWORDINGS = [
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
  ["with the option `encoding` (--encoding)", "under “Columns and encoding”"],
  [/There is nothing to add\. .*/, "There is nothing to add. Choose a file, or write a sentence and its translation."],
  ["`entries`", "The sentence"],
];

export const reworded = (message) => REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message);

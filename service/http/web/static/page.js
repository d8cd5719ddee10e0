import { emit } from "./dom.js";
import "./glossaries/list.js";
import "./memories/list.js";
import "./text/text.js";
import "./uploads/uploads.js";

emit("refresh");

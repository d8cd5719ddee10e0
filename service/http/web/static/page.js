import { emit } from "./dom.js";
import "./memories/list.js";
import "./text.js";
import "./uploads.js";

emit("refresh");

import { emit } from "./dom.js";
import "./text.js";
import "./uploads.js";

emit("refresh");

export { ownership } from "./ownership.js";

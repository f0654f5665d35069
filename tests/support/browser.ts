import { chromium } from "playwright-core";
import { tool } from "./tools.js";

/** They switch Chromium's own network traffic off. */
export const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The system's Chromium, headless. */
export function launchBrowser() {
  return chromium.launch({ executablePath: tool("chromium"), args: CHROMIUM_FLAGS });
}

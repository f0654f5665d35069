import { chromium } from "playwright-core";
import { tool } from "./tools.js";

/** The system's Chromium, headless and with its own network traffic switched off. */
export function launchBrowser() {
  return chromium.launch({
    executablePath: tool("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
}

export { offlinePage, type PageOptions } from "./offline.js";
export { type Resource, type SiteContent, type SiteFile, viewerSite } from "./site.js";

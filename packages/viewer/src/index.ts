export { offlinePage, type PageOptions } from "./offline.js";
export {
  type Resource,
  type SiteContent,
  type SiteFile,
  type SiteTrend,
  viewerSite,
} from "./site.js";

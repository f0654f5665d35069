/** The files that `new-plugin` copies. From here, the path holds in the bundle too. */
export const pluginTemplate: URL = new URL("../assets/new-plugin/", import.meta.url);

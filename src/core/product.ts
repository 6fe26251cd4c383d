import { name, version } from "../../package.json";

export const PRODUCT = name;
export const VERSION = version;

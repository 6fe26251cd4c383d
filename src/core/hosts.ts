/** Takes a host name as `URL` spells it, or a bare IPv6 address. */
export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\]|::1)$/i.test(hostname);
}

/** A URL for logs and errors. Its query is left out, because keys travel there. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}

// What is selected lives in the address, so that any view can be shared and Back works.

export const current = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// The address with some settings changed; null takes one out.
export function linkTo(changes) {
  const kept = Object.entries({ ...current(), ...changes })
    .filter(([, value]) => value !== null && value !== undefined);
  return `#${new URLSearchParams(kept)}`;
}

export const linkToPort = (node, port = null) => linkTo({ node: node.guid, port: port || null });

export function go(link) {
  location.hash = link;
}

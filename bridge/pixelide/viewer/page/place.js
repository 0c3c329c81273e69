// What is on screen is in the address's fragment, so any view can be linked to, reloaded and gone back to.

/** With these changes, an address names no episode and keeps the list's filters. */
export const NO_EPISODE = { episode: null, step: null, beside: null, beside_step: null };

export function place() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(changes) {
  const kept = Object.entries({ ...place(), ...changes }).filter(
    ([, value]) => value != null && value !== "",
  );
  return `#${String(new URLSearchParams(kept)).replaceAll("%2F", "/")}`;
}

export function linkToEpisode(episode, step = null) {
  return linkTo({ ...NO_EPISODE, episode, step });
}

export function go(link) {
  location.hash = link;
}

/** A change too small for the Back button, such as a step or a filter. */
export function adjust(changes) {
  location.replace(linkTo(changes));
}

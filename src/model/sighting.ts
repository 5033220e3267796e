/** What the model would have of a message at the next turn. */
export interface Sighting {
  seen: 'whole' | 'trimmed' | 'summarised' | 'gone' | 'unknown';
  cause?: string;
  /** When it went, if that has happened already. */
  at?: number;
}

/** `isOnBranch`: the caller met it on the active branch, so it cannot have been left by a rewind. */
export type Sight = (entry: { id?: string; time?: number }, isOnBranch?: boolean) => Sighting;

export const sightingJson = ({ seen, cause, at }: Sighting): object => ({ seen, seenCause: cause, seenUntil: at });

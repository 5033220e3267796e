export type Severity = 'error' | 'warning' | 'info';

export interface Place {
  file: string;
  line?: number;
}

/** Something wrong with the state or the config, whether met while reading or found by the doctor. */
export interface Finding extends Partial<Place> {
  code: string;
  severity: Severity;
  message: string;
  fix: string;
  sessionKey?: string;
  /** The transcript entry to jump to. */
  entryId?: string;
  /** Config text that would put it right. */
  snippet?: string;
}

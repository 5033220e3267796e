import type { ProfileName } from '../../model/release.ts';

export interface SenderRules {
  /** The sender is written into the stored text, so a plugin's text may stand in front of the envelope. */
  storesEnvelopes: boolean;
  /** A direct message names its sender, so a turn that names none is not from someone on a channel. */
  recordsDirectSenders: boolean;
}

/** OpenClaw stopped storing envelopes with the releases of this month. An upgraded directory still has older ones. */
export const BARE_TEXT_SINCE = Date.UTC(2026, 4);

export const SENDER_RULES: Record<ProfileName, SenderRules> = {
  native: { storesEnvelopes: false, recordsDirectSenders: true },
  '2026.3': { storesEnvelopes: true, recordsDirectSenders: true },
  '2026.5': { storesEnvelopes: false, recordsDirectSenders: false },
  '2026.6': { storesEnvelopes: false, recordsDirectSenders: false },
  '2026.7': { storesEnvelopes: false, recordsDirectSenders: false },
  '2026.8': { storesEnvelopes: false, recordsDirectSenders: true },
  '2026.9': { storesEnvelopes: false, recordsDirectSenders: true },
};

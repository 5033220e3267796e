import { HOW_TO_CONVERT, NOT_UTF8 } from '../../../model/encoding.ts';
import { andMore, spotOf, type TranscriptCheck } from '../check.ts';

export const notUtf8: TranscriptCheck = ({ digest: { garbled } }) =>
  garbled && {
    code: 'not-utf8',
    severity: 'warning',
    message: `Line ${garbled.first.line} ${NOT_UTF8}, so its words are garbled, for the model too.${andMore(garbled)}`,
    fix: HOW_TO_CONVERT,
    ...spotOf(garbled.first),
  };

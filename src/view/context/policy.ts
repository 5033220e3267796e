import { KNOBS, valueText } from '../../inspect/context/knobs.ts';
import type { KnobState } from '../../inspect/context/what-if.ts';
import { t } from '../../model/language.ts';
import { clip, fit } from '../layout.ts';
import { faint, type Line, line, span } from '../line.ts';

/** `* ttl      1m      was 5m · idle time before a round` */
export function knobLine({ knob, name, value, configured, fixed }: KnobState, width: number): Line {
  const isTuned = configured !== undefined;
  const tone = fixed ? 'faint' : isTuned ? 'warn' : 'plain';
  return clip(
    line(
      fit([span(`${isTuned ? '*' : ' '} ${name}`, tone)], 25),
      fit([span(valueText(value) || t`(none)`, tone)], Math.max(10, Math.min(34, width - 56))),
      ' ',
      isTuned && t`was ${valueText(configured) || t`(none)`} · `,
      fixed ? span(fixed, 'warn') : faint(KNOBS[knob].meaning),
    ),
    width,
  );
}

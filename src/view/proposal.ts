import type { Proposal } from '../control/controller.ts';
import { t } from '../model/language.ts';
import { type Line, line, span, type Tone, textLines } from './line.ts';

const DIFF_TONES: Record<string, Tone> = { '+': 'good', '-': 'bad' };

export const effectLines = ({ effects, diff = [] }: Pick<Proposal, 'effects' | 'diff'>): Line[] => [
  ...diff.map((text) => line(span(text, DIFF_TONES[text.charAt(0)] ?? 'faint'))),
  ...effects.flatMap((effect) => textLines(effect)),
];

/** What the operator reads before answering: the route, the diff, and what changes and stays. Not wrapped. */
export const proposalLines = (proposal: Proposal): Line[] => [
  line(t`It goes through ${proposal.route}.`),
  ...effectLines(proposal),
];

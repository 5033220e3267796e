export interface PromptSection {
  name: string;
  text: string;
}

/** What goes with every request of a session and is stored in no transcript. */
export interface StandingPrompt {
  /** The parts of the system prompt, in order: an introduction, then files of the workspace. */
  sections: PromptSection[];
  /** As for Anthropic's API. */
  tools: { name: string; description: string; input_schema: object }[];
}

export const systemText = (sections: readonly PromptSection[]): string =>
  sections
    .map(({ text }) => text)
    .join('\n\n')
    .replace(/\p{Cs}/gu, '');

export const standingChars = ({ sections, tools }: StandingPrompt): number =>
  systemText(sections).length + JSON.stringify(tools).length;

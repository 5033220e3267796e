/** JSON escapes the C0 controls, but a terminal also obeys DEL and the C1 controls. */
export const escapeControls = (json: string): string =>
  json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** A form or a picker may name the provider that it is for. */
export type Step = 'list' | { form: string | undefined } | { models: string | undefined };

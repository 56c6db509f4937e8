import js from "@eslint/js";

export default [
    js.configs.recommended,
    {
        rules: {
            "no-undef": "off", // the type checker knows the browser's names
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            eqeqeq: "error",
            "max-len": ["error", 120],
            // Names from a profile must stay text.
            "no-eval": "error",
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
            ],
        },
    },
];

#include "shared/unwind/step.h"

static enum step_outcome read_saved(const struct step_context *context, unsigned number, uint64_t address,
                                    uint64_t *value)
{
    if (step_read_word(context->stack, context->abi->word_size, address, value))
        return STEP_MADE;
    /* In an epilogue the table still names a slot that has been popped, and a copied stack lacks it. */
    bool popped = address < context->registers->values[context->abi->stack_pointer];
    return popped && step_register(context->registers, number, value) == STEP_MADE ? STEP_MADE : STEP_LOST;
}

static enum step_outcome restore(const struct step_context *context, unsigned number, struct cfi_place place,
                                 uint64_t cfa, uint64_t *value)
{
    enum step_outcome outcome;
    switch (place.kind) {
    case CFI_UNCHANGED:
        return step_register(context->registers, number, value);
    case CFI_IN_REGISTER:
        return step_register(context->registers, (uint32_t)place.value, value);
    case CFI_IS_OFFSET:
        *value = cfa + (uint64_t)place.value;
        return STEP_MADE;
    case CFI_AT_OFFSET:
        return read_saved(context, number, cfa + (uint64_t)place.value, value);
    case CFI_IS_EXPRESSION:
        return step_evaluate(context, place.value, &cfa, value);
    case CFI_AT_EXPRESSION:
        outcome = step_evaluate(context, place.value, &cfa, value);
        return outcome == STEP_MADE ? read_saved(context, number, *value, value) : outcome;
    default:
        return STEP_OUTERMOST;
    }
}

static enum step_outcome find_cfa(const struct step_context *context, const struct cfi_row *row,
                                  uint64_t *cfa)
{
    if (row->cfa_is_expression)
        return step_evaluate(context, row->cfa_expression, NULL, cfa);
    enum step_outcome outcome = step_register(context->registers, row->cfa_register, cfa);
    *cfa += (uint64_t)row->cfa_offset;
    return outcome;
}

enum step_outcome step_fully(const struct step_context *context, const struct cfi_entry *entry,
                             const struct cfi_row *row, struct unwind_registers *caller)
{
    const struct unwind_abi *abi = context->abi;
    if (row->registers[entry->return_register].kind == CFI_UNDEFINED)
        return STEP_OUTERMOST;
    uint64_t cfa = 0;
    enum step_outcome outcome = find_cfa(context, row, &cfa);
    if (outcome != STEP_MADE)
        return outcome;
    *caller = (struct unwind_registers){.pc_is_return_address = !entry->signal_frame};
    for (unsigned number = 0; number < CFI_REGISTERS; number++) {
        outcome = restore(context, number, row->registers[number], cfa, &caller->values[number]);
        if (outcome == STEP_MADE)
            caller->known |= UINT32_C(1) << number;
        else if (number == entry->return_register)
            return outcome;
    }
    if (row->registers[abi->stack_pointer].kind == CFI_UNCHANGED)
        caller->values[abi->stack_pointer] = cfa;
    caller->pc = caller->values[entry->return_register] & abi->code_address_mask;
    return caller->known >> abi->stack_pointer & 1 ? STEP_MADE : STEP_LOST;
}

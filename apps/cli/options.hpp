#pragma once

#include <filesystem>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "comm/protocol/signature.hpp"
#include "grid/error.hpp"

namespace lusolve::cli {

/// One option, whether it comes from the command line, a config file or a request.
struct Option {
    std::string names;       ///< "--block" or "-o,--output".
    std::string value_name;  ///< For the help. Empty for a flag.
    std::string help;
    std::function<void(std::string_view)> set;

    std::optional<std::string> text;  ///< As the user gave it.
    std::string origin;               ///< Where, for messages: "--block", or "a.toml:3: block".

    bool is_from_a_config = false;

    /// Whether the other options leave no use for this one, so that a config's text is passed over.
    std::function<bool()> is_moot;

    std::string operand;    ///< Its name in the help, if it may be given without its flag.
    std::string spared_by;  ///< The key of an option with which operands skip this one if few.

    std::string name() const { return names.substr(names.rfind(',') + 1); }

    bool is_list() const { return value_name.ends_with("..."); }

    bool is_file() const { return value_name == "FILE"; }

    /// The name in a config file.
    std::string key() const { return name().substr(name().find_first_not_of('-')); }

    /// Takes a text from a config file or a request, where the name of a file must be a string.
    void give(std::string its_text, std::string its_origin, bool is_string);
};

/// A command's options, each bound to a variable that holds its default and outlives this.
class Options {
public:
    using Path = std::filesystem::path;

    /// `read` turns the text into a value; see values.hpp.
    template <class Target, class Read>
    void value(std::string names, std::string value_name, Target& target, Read read,
               std::string help) {
        all_.push_back({std::move(names), std::move(value_name), std::move(help),
                        [&target, read](std::string_view text) { target = read(text); }});
    }

    /// Values with commas between them, or an array in a config file.
    template <class Value, class Read>
    void list(std::string names, const std::string& value_name, std::vector<Value>& target,
              Read read, std::string help) {
        const auto read_all = [read](std::string_view text) {
            std::vector<Value> values;
            for (const std::string_view item : split(text)) values.push_back(read(item));
            return values;
        };
        value(std::move(names), value_name + ",...", target, read_all, std::move(help));
    }

    void flag(std::string names, bool& target, std::string help);

    /// Files that are read, and files that rank 0 writes. A path stays empty if it is not given.
    void input(std::string names, Path& target, std::string help);
    void output(std::string names, Path& target, std::string help);

    /// An output that may also be a dataset, beside others in the file of an input.
    void matrix_output(std::string names, Path& target, std::string help);

    /// Lets the option that was declared last be given as the next operand, without its flag.
    void as_operand(std::string name, std::string spared_by = "");

    /// Sets `is_moot` of the option that was declared last.
    void moot_if(std::function<bool()> holds) { all_.back().is_moot = std::move(holds); }

    /// Once all texts are given.
    void drop_moot_texts();

    std::vector<Option>& all() { return all_; }

    /// Null if no option has that key. Underscores stand for dashes.
    Option* find(std::string_view key);

    /// Whether there is such an option, and it has a text.
    bool has(std::string_view key);

    bool is_input(const Option& option) const;

    /// The arguments without a flag, until `place_operands` makes them the texts of options.
    std::vector<std::string>& operands() { return operands_; }
    void place_operands();

    /// For the value of a misspelt option, which may name an input: no output may replace that.
    void keep_safe(std::string_view key, std::string_view text);

    /// The files to be read, by their options' names.
    std::map<std::string, Path> inputs() const;

    /// Options that have no text take that of `outer`'s flags, unless they name files. Those files
    /// are only kept safe from the outputs. `outer` must outlive this.
    void inherit(const Options& outer);

    /// Adds every option's text to a signature.
    Signature sign(Signature signature) const;

    /// Throws `invalid_input` if `output`, the variable of an output option, cannot be written,
    /// names the same file as another option or a standard stream, or is no matrix but named as
    /// one.
    void check_output(const Path& output) const;
    void check_outputs() const;

private:
    struct File {
        std::string option;
        const Path* path;
        bool is_output;
        bool is_matrix_output = false;
    };

    static std::vector<std::string_view> split(std::string_view text);

    std::vector<Option> all_;
    std::vector<File> files_;
    std::vector<File> outer_files_;
    std::list<Path> strays_;  ///< Of `keep_safe`.
    std::vector<std::string> operands_;
};

}  // namespace lusolve::cli

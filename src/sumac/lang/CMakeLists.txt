add_library(sumac_lang STATIC expression.cpp functions.cpp lexer.cpp parser.cpp syntax.cpp terms.cpp)
target_link_libraries(sumac_lang PUBLIC sumac_graph)
